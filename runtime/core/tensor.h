#ifndef AXLETREE_CORE_TENSOR_H_
#define AXLETREE_CORE_TENSOR_H_

#include <atomic>
#include <compare>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/base/array.h"
#include "runtime/base/lazy.h"
#include "runtime/core/device.h"

namespace axletree {

class OpaqueData;
class Tensor;

// One reference to a Tensor, or null. The count is in the tensor because C callers hold bare
// pointers.
class TensorRef {
 public:
  static TensorRef Adopt(Tensor* tensor) { return TensorRef(tensor); }
  static TensorRef Share(const Tensor& tensor);

  TensorRef() = default;
  TensorRef(const TensorRef& other);
  TensorRef(TensorRef&& other) noexcept : tensor_(other.Detach()) {}
  TensorRef& operator=(TensorRef other) noexcept {
    std::swap(tensor_, other.tensor_);
    return *this;
  }
  ~TensorRef();

  Tensor* get() const { return tensor_; }
  Tensor* operator->() const { return tensor_; }
  Tensor& operator*() const noexcept { return *tensor_; }

  // Hands the reference to the caller.
  Tensor* Detach() { return std::exchange(tensor_, nullptr); }

 private:
  explicit TensorRef(Tensor* tensor) : tensor_(tensor) {}

  Tensor* tensor_ = nullptr;
};

using Tensors = std::vector<TensorRef>;
using TensorSpan = std::span<const TensorRef>;

// One output of a node.
struct Edge {
  auto operator<=>(const Edge&) const = default;

  size_t node;
  size_t index = 0;
};

struct Traced {
  uint64_t graph;
  Edge edge;
  PartialShape shape;
};

// What an `ax_tensor` points at: an array, a tensor that an asynchronous op will deliver, an edge
// of a graph, the data of an added device, or the members of a pack.
class Tensor {
 public:
  static TensorRef Of(Array array, DeviceRef device = CpuDevice(0));
  static TensorRef Of(DType dtype, Traced traced);
  static TensorRef Of(DType dtype, DeviceRef device, std::shared_ptr<const OpaqueData> data);
  static TensorRef Of(Tensors members, DeviceRef device);
  static TensorRef Promise(DType dtype, DeviceRef expected_device);

  // One of these settles a promise, once.
  void Fulfil(const Tensor& result);
  void Fail(std::exception_ptr error);

  // These never wait. A traced tensor has no device.
  DType dtype() const { return dtype_; }
  const DeviceRef& device() const { return device_; }
  const Traced* traced() const { return std::get_if<Traced>(&value_); }
  const Tensors* members() const { return std::get_if<Tensors>(&value_); }
  const OpaqueData* opaque() const;
  bool is_ready() const;
  bool is_array() const { return std::holds_alternative<Array>(value_); }

  // These wait for a promise, and throw the error of an op that failed to keep it. A traced tensor
  // of unknown rank has no lengths. One on an added device is copied out once.
  const Tensor& Await() const { return is_array() ? *this : Settled(); }
  const Array& array() const { return is_array() ? std::get<Array>(value_) : FindArray(); }
  const Shape& lengths() const { return is_array() ? array().shape() : FindLengths(); }
  PartialShape shape() const;

 private:
  friend class TensorRef;

  struct Pending {
    std::atomic<int> is_settled = 0;
    TensorRef result;
    std::exception_ptr error;
  };

  struct Opaque {
    std::shared_ptr<const OpaqueData> data;
    Lazy<Shape> lengths = {};
    Lazy<Array> copy = {};
  };

  const Tensor& Settled() const;
  const Array& FindArray() const;
  const Shape& FindLengths() const;

  template <class Kind>
  Tensor(DType dtype, DeviceRef device, std::in_place_type_t<Kind> kind, auto&&... value)
      : dtype_(dtype), device_(std::move(device)), value_(kind, std::move(value)...) {}

  void Settle(TensorRef result, std::exception_ptr error);

  mutable std::atomic<int64_t> references_ = 1;
  DType dtype_;
  DeviceRef device_;
  std::variant<Array, Pending, Traced, Opaque, Tensors> value_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_TENSOR_H_
