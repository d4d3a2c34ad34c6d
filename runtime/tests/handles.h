// Owning wrappers and assertions for the C interface.

#ifndef AXLETREE_TESTS_HANDLES_H_
#define AXLETREE_TESTS_HANDLES_H_

#include <doctest/doctest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "axletree/c_api.h"

namespace axletree::testing {

// Takes ownership of a status.
struct Outcome {
  explicit Outcome(ax_status* status)
      : code(ax_status_code(status)), message(ax_status_message(status)) {
    ax_status_delete(status);
  }

  ax_code code;
  std::string message;
};

#define REQUIRE_OK(call)                                     \
  do {                                                       \
    const Outcome outcome(call);                             \
    REQUIRE_MESSAGE(outcome.code == AX_OK, outcome.message); \
  } while (false)

#define CHECK_FAILS(call, expected_code, fragment)                 \
  do {                                                             \
    const Outcome outcome(call);                                   \
    CHECK(outcome.code == expected_code);                          \
    CHECK(outcome.message.c_str() == doctest::Contains(fragment)); \
  } while (false)

// Passes for the bare handle.
template <class T>
struct Owned : std::shared_ptr<T> {
  using std::shared_ptr<T>::shared_ptr;
  operator T*() const { return this->get(); }
};

using Context = Owned<ax_context>;
using Op = Owned<ax_op>;
using Tensor = Owned<ax_tensor>;
using Ints = std::vector<int64_t>;
using Floats = std::vector<float>;
using Types = std::vector<ax_dtype>;

// Calls a function whose last parameter receives a new handle.
template <class T>
Owned<T> Make(void (*release)(T*), auto make, const auto&... arguments) {
  T* handle = nullptr;
  REQUIRE_OK(make(arguments..., &handle));
  return {handle, release};
}

inline void DeleteContext(ax_context* context) {
  CHECK(Outcome(ax_context_delete(context)).code == AX_OK);
}

enum class Mode { kSync, kAsync };

// Runs the rest of the test case once in each mode.
inline Mode EachMode() {
  Mode mode = Mode::kSync;
  SUBCASE("synchronous") { mode = Mode::kSync; }
  SUBCASE("asynchronous") { mode = Mode::kAsync; }
  return mode;
}

inline Context NewContext(Mode mode = Mode::kSync, int64_t cpu_devices = 1,
                          ax_copy_policy policy = AX_COPY_DEFAULT) {
  const auto options = Make(ax_context_options_delete, ax_context_options_new);
  REQUIRE_OK(ax_context_options_set_async(options, mode == Mode::kAsync));
  REQUIRE_OK(ax_context_options_set_cpu_devices(options, cpu_devices));
  REQUIRE_OK(ax_context_options_set_copy_policy(options, policy));
  return Make(DeleteContext, ax_context_new, options);
}

inline Op NewOp(ax_context* context, const char* name, const std::vector<Tensor>& inputs = {}) {
  const Op op = Make(ax_op_delete, ax_op_new, context, name);
  for (const Tensor& input : inputs) REQUIRE_OK(ax_op_add_input(op, input));
  return op;
}

inline ax_status* AddList(ax_op* op, const std::vector<Tensor>& members) {
  const std::vector<ax_tensor*> handles(members.begin(), members.end());
  return ax_op_add_input_list(op, handles.data(), handles.size());
}

inline Tensor NewTensor(ax_dtype dtype, const Ints& shape, const void* data) {
  ax_tensor* tensor = nullptr;
  REQUIRE_OK(ax_tensor_new(dtype, shape.data(), shape.size(), data, nullptr, &tensor));
  return {tensor, ax_tensor_release};
}

inline Tensor FloatTensor(const Ints& shape, const Floats& values) {
  return NewTensor(AX_FLOAT32, shape, values.data());
}
inline Tensor Float(float value) { return NewTensor(AX_FLOAT32, {}, &value); }
inline Tensor Int(int64_t value) { return NewTensor(AX_INT64, {}, &value); }
inline Tensor Matrix() { return FloatTensor({2, 2}, {1, 2, 3, 4}); }

template <class T = float>
std::vector<T> Values(const ax_tensor* tensor) {
  const void* data = nullptr;
  size_t size = 0;
  REQUIRE_OK(ax_tensor_data(tensor, &data, &size));
  return {static_cast<const T*>(data), static_cast<const T*>(data) + size / sizeof(T)};
}

inline Ints ShapeOf(const ax_tensor* tensor) {
  const int64_t* shape = nullptr;
  size_t rank = 0;
  REQUIRE_OK(ax_tensor_shape(tensor, &shape, &rank));
  return {shape, shape + rank};
}

inline ax_status* TryRead(const ax_tensor* tensor) {
  const void* data = nullptr;
  size_t size = 0;
  return ax_tensor_data(tensor, &data, &size);
}

inline ax_status* TryExecute(ax_op* op, std::vector<Tensor>* results = nullptr) {
  ax_tensor* outputs[4];
  size_t count = 0;
  ax_status* status = ax_op_execute(op, outputs, 4, &count);
  for (size_t i = 0; i < count; ++i) {
    const Tensor output(outputs[i], ax_tensor_release);
    if (results != nullptr) results->push_back(output);
  }
  return status;
}

inline std::vector<Tensor> ExecuteAll(ax_op* op) {
  std::vector<Tensor> results;
  REQUIRE_OK(TryExecute(op, &results));
  return results;
}

inline Tensor Execute(ax_op* op) {
  const std::vector<Tensor> results = ExecuteAll(op);
  REQUIRE(results.size() == 1);
  return results.front();
}

template <class T>
T Attr(ax_status* (*get)(const ax_op*, const char*, T*), const ax_op* op, const char* name) {
  T value = {};
  REQUIRE_OK(get(op, name, &value));
  return value;
}

template <class T>
std::vector<T> Attr(ax_status* (*get)(const ax_op*, const char*, const T**, size_t*),
                    const ax_op* op, const char* name) {
  const T* values = nullptr;
  size_t count = 0;
  REQUIRE_OK(get(op, name, &values, &count));
  return {values, values + count};
}

// The result of a function that takes a handle and gives one value.
template <class Handle, class T>
T Query(ax_status* (*get)(const Handle*, T*), const Owned<Handle>& handle) {
  T value = {};
  REQUIRE_OK(get(handle, &value));
  return value;
}

inline Tensor CopyTo(ax_context* context, const Tensor& tensor, const char* device) {
  return Make(ax_tensor_release, ax_tensor_copy_to_device, tensor, context, device);
}

inline std::string DeviceOf(const Tensor& tensor) { return Query(ax_tensor_device, tensor); }

}  // namespace axletree::testing

#endif  // AXLETREE_TESTS_HANDLES_H_
