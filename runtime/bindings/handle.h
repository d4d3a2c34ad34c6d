#ifndef AXLETREE_BINDINGS_HANDLE_H_
#define AXLETREE_BINDINGS_HANDLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "axletree/tensor.h"
#include "runtime/bindings/status.h"

namespace axletree::bindings {

enum class DType : ax_dtype {};

struct ElementType {
  ax_dtype dtype;
  const char* name;
  uint8_t dlpack_code;
  uint8_t size;
};

std::span<const ElementType> ElementTypes();
const ElementType& Describe(DType dtype);

// Owns one reference to a tensor.
class Handle {
 public:
  explicit Handle(ax_tensor* tensor) : tensor_(tensor) {}

  // See ax_tensor_new.
  static Handle Copy(DType dtype, std::span<const int64_t> shape, const void* data,
                     const int64_t* byte_strides = nullptr);

  Handle Share() const { return Handle(ax_tensor_retain(get())); }

  ax_tensor* get() const { return tensor_.get(); }
  DType dtype() const;
  std::span<const int64_t> shape() const;
  std::span<const std::byte> bytes() const;

 private:
  struct Release {
    void operator()(ax_tensor* tensor) const { ax_tensor_release(tensor); }
  };

  std::unique_ptr<ax_tensor, Release> tensor_;
};

std::vector<int64_t> ToInts(nb::handle ints);

void BindHandle(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_HANDLE_H_
