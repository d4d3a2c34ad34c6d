#ifndef AXLETREE_CORE_TENSOR_H_
#define AXLETREE_CORE_TENSOR_H_

#include <atomic>
#include <cstdint>
#include <future>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/base/array.h"

namespace axletree {

// What an `ax_tensor` points at: an array that is here, or that an asynchronous op will deliver.
class Tensor {
 public:
  explicit Tensor(Array array) : dtype_(array.dtype()), value_(std::move(array)) {}
  Tensor(DType dtype, std::shared_future<Array> pending)
      : dtype_(dtype), value_(std::move(pending)) {}

  DType dtype() const { return dtype_; }

  // Waits for the array, and throws the error of an op that failed to make it.
  const Array& Await() const {
    if (const Array* array = std::get_if<Array>(&value_)) return *array;
    return std::get<std::shared_future<Array>>(value_).get();
  }

  void Retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 private:
  ~Tensor() = default;

  std::atomic<int64_t> references_ = 1;
  DType dtype_;
  std::variant<Array, std::shared_future<Array>> value_;
};

// One reference to a Tensor. The count is in the tensor because C callers hold bare pointers.
class TensorRef {
 public:
  static TensorRef Make(auto... args) { return Adopt(new Tensor(std::move(args)...)); }
  static TensorRef Adopt(Tensor* tensor) { return TensorRef(tensor); }
  static TensorRef Share(Tensor& tensor) {
    tensor.Retain();
    return Adopt(&tensor);
  }

  TensorRef(const TensorRef& other) : TensorRef(Share(*other.tensor_)) {}
  TensorRef(TensorRef&& other) noexcept : tensor_(other.Detach()) {}
  TensorRef& operator=(TensorRef other) noexcept {
    std::swap(tensor_, other.tensor_);
    return *this;
  }
  ~TensorRef() {
    if (tensor_ != nullptr) tensor_->Release();
  }

  Tensor* get() const { return tensor_; }
  Tensor* operator->() const { return tensor_; }

  // Hands the reference to the caller.
  Tensor* Detach() { return std::exchange(tensor_, nullptr); }

 private:
  explicit TensorRef(Tensor* tensor) : tensor_(tensor) {}

  Tensor* tensor_;
};

using Tensors = std::vector<TensorRef>;

}  // namespace axletree

#endif  // AXLETREE_CORE_TENSOR_H_
