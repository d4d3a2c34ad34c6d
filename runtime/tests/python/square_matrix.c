/* Squares a matrix through the installed headers and library. */

#include <axletree/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ax_status* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s\n", ax_status_message(status));
  exit(EXIT_FAILURE);
}

int main(void) {
  const float values[] = {1, 2, 3, 4};
  const int64_t shape[] = {2, 2};
  ax_context* context;
  ax_tensor *matrix, *square;
  ax_op* op;
  const void* data;
  size_t count, size;

  if (ax_abi_version() < AX_ABI_VERSION) return EXIT_FAILURE;
  check(ax_context_new(NULL, &context));
  check(ax_tensor_new(AX_FLOAT32, shape, 2, values, NULL, &matrix));
  check(ax_op_new(context, "matmul", &op));
  check(ax_op_add_input(op, matrix));
  check(ax_op_add_input(op, matrix));
  check(ax_op_execute(op, &square, 1, &count));
  check(ax_tensor_data(square, &data, &size));
  for (size_t i = 0; i < size / sizeof(float); ++i) printf("%g\n", ((const float*)data)[i]);

  ax_tensor_release(square);
  ax_tensor_release(matrix);
  ax_op_delete(op);
  check(ax_context_delete(context));
  return EXIT_SUCCESS;
}
