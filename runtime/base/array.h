#ifndef AXLETREE_BASE_ARRAY_H_
#define AXLETREE_BASE_ARRAY_H_

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "runtime/base/dtype.h"
#include "runtime/base/shape.h"

namespace axletree {

// Dense row-major elements in host memory. Copies share the elements, which only the code that
// allocates them may write.
class Array {
 public:
  // Checks the shape. An array made without `elements` must be allocated before it is read.
  Array(DType dtype, Shape shape, std::shared_ptr<const void> elements = nullptr);

  // Out of line, to keep the many callers small.
  Array(const Array&);
  Array(Array&&) noexcept;
  Array& operator=(const Array&);
  Array& operator=(Array&&) noexcept;
  ~Array();

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t size_in_bytes() const { return size_ * ElementSize(dtype_); }

  template <class T>
  const T* data() const {
    assert(elements_ != nullptr);
    return static_cast<const T*>(elements_.get());
  }

  // Takes the elements of an array of the same type and size, without a copy.
  void ShareElements(const Array& source) {
    elements_ = source.elements_;
    is_borrowed_ = source.is_borrowed_;
  }

  // Takes elements whose owner is outside the runtime, and so may still change them.
  void Borrow(std::shared_ptr<const void> elements) {
    elements_ = std::move(elements);
    is_borrowed_ = true;
  }

  // An array whose elements never change. It is a copy if this one's are borrowed.
  Array Frozen() const;

  // It expires when the elements are freed.
  std::weak_ptr<const void> lifetime() const { return elements_; }

  // Gives the array new, uninitialised elements.
  template <class T>
  T* Allocate() {
    return static_cast<T*>(AllocateBytes());
  }

 private:
  void* AllocateBytes();

  DType dtype_;
  bool is_borrowed_ = false;
  Shape shape_;
  int64_t size_;
  std::shared_ptr<const void> elements_;
};

}  // namespace axletree

#endif  // AXLETREE_BASE_ARRAY_H_
