/* Runs a saved function of one float32 matrix on one row, and prints its first output.
 *
 *   run_saved FILE NUMBER...
 */

#include <axletree/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(const char* subject, const char* cause) {
  fprintf(stderr, "%s: %s\n", subject, cause);
  exit(EXIT_FAILURE);
}

static void check(ax_status* status) {
  if (status != NULL) fail("axletree", ax_status_message(status));
}

static void* allocate(size_t size) {
  void* memory = malloc(size + 1);
  if (memory == NULL) fail("run_saved", "out of memory");
  return memory;
}

static ax_function* load(const char* path) {
  FILE* file = fopen(path, "rb");
  const long size = file != NULL && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (size < 0) fail(path, "cannot be opened");
  void* bytes = allocate(size);
  rewind(file);
  if (fread(bytes, 1, size, file) != (size_t)size) fail(path, "cannot be read");
  fclose(file);

  ax_function* function;
  check(ax_function_parse(bytes, size, &function));
  free(bytes);
  return function;
}

static ax_tensor* parse_row(char** words, int count) {
  const int64_t shape[] = {1, count};
  float* values = allocate(count * sizeof(float));
  for (int i = 0; i < count; ++i) {
    char* end;
    values[i] = strtof(words[i], &end);
    if (end == words[i] || *end != '\0') fail(words[i], "not a number");
  }
  ax_tensor* row;
  check(ax_tensor_wrap(AX_FLOAT32, shape, 2, values, free, values, &row));
  return row;
}

static void print(const ax_tensor* tensor) {
  ax_dtype dtype;
  const void* data;
  size_t size;
  check(ax_tensor_dtype(tensor, &dtype));
  if (dtype != AX_FLOAT32) fail("the output", "not float32");
  check(ax_tensor_data(tensor, &data, &size));
  for (size_t i = 0; i < size / sizeof(float); ++i) printf("%.9g\n", ((const float*)data)[i]);
}

int main(int argc, char** argv) {
  if (argc < 2) fail("usage", "run_saved FILE NUMBER...");
  if (ax_abi_version() < AX_ABI_VERSION) fail("libaxletree.so", "older than its headers");
  ax_function* function = load(argv[1]);
  ax_tensor* row = parse_row(argv + 2, argc - 2);

  ax_context* context;
  ax_op* call;
  ax_tensor* outputs[16];
  size_t count;
  check(ax_context_new(NULL, &context));
  check(ax_op_new_call(context, function, &call));
  check(ax_op_add_input(call, row));
  check(ax_op_execute(call, outputs, 16, &count));
  if (count > 0) print(outputs[0]);

  while (count > 0) ax_tensor_release(outputs[--count]);
  ax_op_delete(call);
  ax_tensor_release(row);
  ax_function_delete(function);
  check(ax_context_delete(context));
  return EXIT_SUCCESS;
}
