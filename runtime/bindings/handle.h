#ifndef AXLETREE_BINDINGS_HANDLE_H_
#define AXLETREE_BINDINGS_HANDLE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "axletree/tensor.h"
#include "runtime/bindings/status.h"

namespace axletree::bindings {

enum class DType : ax_dtype {};
enum class ResourceType : ax_dtype {};

// Between `ax_dtype` and a member of either.
nb::object TypeObject(ax_dtype dtype);
ax_dtype TypeCode(nb::handle type);

// See ax_dtype_describe.
struct ElementType {
  ax_dtype dtype;
  const char* name;
  ax_dtype_kind kind;
  size_t size;
  int32_t digits;
};

// The core's table, which also has a row for resources.
std::span<const ElementType> ElementTypes();
inline const ElementType& Describe(DType dtype) {
  return ElementTypes()[static_cast<int>(dtype) - 1];
}

// Owns one reference to a tensor.
class Handle {
 public:
  explicit Handle(ax_tensor* tensor) : tensor_(tensor) {}

  // See ax_tensor_new.
  static Handle Copy(DType dtype, std::span<const int64_t> shape, const void* data,
                     const int64_t* byte_strides = nullptr);

  Handle Share() const { return Handle(ax_tensor_retain(get())); }

  ax_tensor* get() const { return tensor_.get(); }

  // These are for a tensor that has elements.
  DType dtype() const;
  std::span<const int64_t> shape() const;
  std::span<const std::byte> bytes() const;

  // Lets other threads run until an asynchronous op has delivered the tensor, and gives it.
  ax_tensor* Await() const;

 private:
  Owned<ax_tensor, ax_tensor_release> tensor_;
};

std::vector<int64_t> ToInts(nb::handle ints);

// In Python, None stands for what is unknown.
class PartialShape {
 public:
  explicit PartialShape(nb::handle shape);

  operator ax_partial_shape() const {
    return {has_rank_ ? std::ssize(lengths_) : -1, lengths_.data()};
  }

 private:
  bool has_rank_;
  std::vector<int64_t> lengths_;
};

nb::object ShapeObject(ax_partial_shape shape);

// The tensors are borrowed from the handles.
std::vector<ax_tensor*> ToTensors(nb::handle handles);

// Takes ownership.
nb::list ToHandles(std::span<ax_tensor* const> tensors);

void BindHandle(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_HANDLE_H_
