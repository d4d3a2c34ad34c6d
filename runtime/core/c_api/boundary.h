// What every function of the C interface needs: handles, argument checks, and the guard that keeps
// exceptions from crossing it.

#ifndef AXLETREE_CORE_C_API_BOUNDARY_H_
#define AXLETREE_CORE_C_API_BOUNDARY_H_

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "axletree/c_api.h"
#include "runtime/base/error.h"
#include "runtime/core/operation.h"

struct ax_context_options : axletree::ContextOptions {};

struct ax_context : axletree::Context {
  using Context::Context;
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

template <class T>
T* NonNull(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument("argument '", name, "' is null");
  return pointer;
}

// A result parameter, cleared so that it is well defined if the call goes on to fail.
template <class T>
T& Result(T* pointer, const char* name, std::type_identity_t<T> on_failure = {}) {
  return *NonNull(pointer, name) = on_failure;
}

template <class T>
std::span<T> Span(T* data, size_t count, const char* name) {
  return {count == 0 ? data : NonNull(data, name), count};
}

template <class T>
T At(const std::vector<T>& items, size_t index, const char* what) {
  if (index >= items.size()) {
    throw Error(AX_OUT_OF_RANGE, Concat("there is no ", what, " ", index, " among ", items.size()));
  }
  return items[index];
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

}  // namespace axletree::c_api

#endif  // AXLETREE_CORE_C_API_BOUNDARY_H_
