// What every function of the C interface needs: handles, argument checks, and the guard that keeps
// exceptions from crossing it.

#ifndef AXLETREE_CORE_C_API_BOUNDARY_H_
#define AXLETREE_CORE_C_API_BOUNDARY_H_

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "axletree/c_api.h"
#include "runtime/base/error.h"
#include "runtime/base/function_ref.h"
#include "runtime/core/operation.h"

struct ax_context_options : axletree::ContextOptions {};

struct ax_buffer {
  std::string bytes;
};

struct ax_op : axletree::Operation {
  using Operation::Operation;
};

struct ax_function {
  axletree::OpDefRef def;
};

namespace axletree::c_api {

// The exception being handled, as a status.
ax_status* CurrentStatus() noexcept;

ax_status* Guard(auto&& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return CurrentStatus();
  }
}

[[noreturn]] void RefuseNull(const char* name);

template <class T>
T* NonNull(T* pointer, const char* name) {
  if (pointer == nullptr) RefuseNull(name);
  return pointer;
}

// A result parameter, cleared so that it is well defined if the call goes on to fail.
template <class T>
T& Result(T* pointer, const char* name, std::type_identity_t<T> on_failure = {}) {
  return *NonNull(pointer, name) = on_failure;
}

// A whole function that has one result.
template <class T>
ax_status* Produce(T* pointer, const char* name, auto&& make) noexcept {
  return Guard([&] {
    T& result = Result(pointer, name);
    result = make();
  });
}

template <class T>
std::span<T> Span(T* data, size_t count, const char* name) {
  return {count == 0 ? data : NonNull(data, name), count};
}

template <class T>
const T& At(const std::vector<T>& items, size_t index, const char* what) {
  if (index >= items.size()) {
    throw OutOfRange("there is no ", what, " ", index, " among ", items.size());
  }
  return items[index];
}

inline std::string_view Bytes(const void* data, size_t size, const char* name) {
  return {Span(static_cast<const char*>(data), size, name).data(), size};
}

// A record that starts with its size. Fields that a later version added are left out.
template <class Record>
Record ReadRecord(const Record* given, const char* name) {
  if (NonNull(given, name)->struct_size == 0) throw InvalidArgument("'struct_size' is not set");
  Record record = {};
  std::memcpy(&record, given, std::min(given->struct_size, sizeof(Record)));
  return record;
}

// Checks `op` and calls `body` with it. Errors get the op's name.
template <class Op>
ax_status* GuardOp(Op* op, auto&& body) noexcept {
  return Guard([&] { WithSubject(NonNull(op, "op")->name(), [&] { body(*op); }); });
}

// Takes ownership of a caller's state, and releases it even if this throws.
inline std::shared_ptr<void> OwnState(ax_release_fn release, void* state) {
  return {state, [release](void* owned) {
            if (release != nullptr) release(owned);
          }};
}

// Tensors are made deep in the core, which knows no handle types, so theirs is only a cast.
inline ax_tensor* ToHandle(Tensor* tensor) { return reinterpret_cast<ax_tensor*>(tensor); }
inline Tensor* FromHandle(ax_tensor* tensor) { return reinterpret_cast<Tensor*>(tensor); }
inline const Tensor* FromHandle(const ax_tensor* tensor) {
  return reinterpret_cast<const Tensor*>(tensor);
}

TensorRef Share(const ax_tensor* tensor, const char* name);
Tensors ShareAll(ax_tensor* const* tensors, size_t count, const char* name);
std::vector<Edge> EdgesOf(const Graph& graph, ax_tensor* const* tensors, size_t count,
                          const char* name);

// Refuses a resource, which has none.
const Array& ElementsOf(const ax_tensor* tensor, const char* name);

// The view is borrowed from the shape.
PartialShape ReadShape(ax_partial_shape shape);
ax_partial_shape ViewOf(const PartialShape& shape);

const std::shared_ptr<Graph>& GraphOf(const ax_context* graph);
std::string& EmptyBuffer(ax_buffer* buffer, const char* name);
ax_device_list* NewDeviceList(const Context& context);

// Takes ownership of what a callback returned.
void ThrowIfFailed(ax_status* status);

// Has a callback fill a slot for each type, and checks what it gave.
Tensors CollectOutputs(TensorSpan inputs, const TypeList& types,
                       FunctionRef<ax_status*(ax_tensor** inputs, ax_tensor** slots)> fill);

}  // namespace axletree::c_api

#endif  // AXLETREE_CORE_C_API_BOUNDARY_H_
