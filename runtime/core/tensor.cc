#include "runtime/core/tensor.h"

#include "runtime/base/error.h"
#include "runtime/core/backend.h"

namespace axletree {

TensorRef TensorRef::Share(const Tensor& tensor) {
  tensor.references_.fetch_add(1, std::memory_order_relaxed);
  return TensorRef(const_cast<Tensor*>(&tensor));
}

TensorRef::TensorRef(const TensorRef& other)
    : tensor_(other.tensor_ == nullptr ? nullptr : Share(*other).Detach()) {}

TensorRef::~TensorRef() {
  if (tensor_ != nullptr && tensor_->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete tensor_;
  }
}

TensorRef Tensor::Of(Array array, DeviceRef device) {
  const DType dtype = array.dtype();
  return TensorRef::Adopt(new Tensor(dtype, std::move(device), std::in_place_type<Array>, array));
}

TensorRef Tensor::Of(DType dtype, Traced traced) {
  return TensorRef::Adopt(new Tensor(dtype, nullptr, std::in_place_type<Traced>, traced));
}

TensorRef Tensor::Of(DType dtype, DeviceRef device, std::shared_ptr<const OpaqueData> data) {
  return TensorRef::Adopt(new Tensor(dtype, std::move(device), std::in_place_type<Opaque>, data));
}

TensorRef Tensor::Of(Tensors members, DeviceRef device) {
  const DType dtype = members.front()->dtype();
  return TensorRef::Adopt(
      new Tensor(dtype, std::move(device), std::in_place_type<Tensors>, members));
}

TensorRef Tensor::Promise(DType dtype, DeviceRef expected_device) {
  return TensorRef::Adopt(
      new Tensor(dtype, std::move(expected_device), std::in_place_type<Pending>));
}

void Tensor::Fulfil(const Tensor& result) { Settle(TensorRef::Share(result.Await()), nullptr); }

void Tensor::Fail(std::exception_ptr error) { Settle({}, std::move(error)); }

void Tensor::Settle(TensorRef result, std::exception_ptr error) {
  Pending& pending = std::get<Pending>(value_);
  pending.result = std::move(result);
  pending.error = std::move(error);
  pending.is_settled = 1;
  pending.is_settled.notify_all();
}

const OpaqueData* Tensor::opaque() const {
  const Opaque* held = std::get_if<Opaque>(&value_);
  return held == nullptr ? nullptr : held->data.get();
}

bool Tensor::is_ready() const {
  const Pending* pending = std::get_if<Pending>(&value_);
  return pending == nullptr || pending->is_settled;
}

const Tensor& Tensor::Settled() const {
  const Pending* pending = std::get_if<Pending>(&value_);
  if (pending == nullptr) return *this;
  pending->is_settled.wait(0);
  if (pending->error) std::rethrow_exception(pending->error);
  return *pending->result;
}

const Array& Tensor::FindArray() const {
  const Tensor& self = Await();
  if (const Array* array = std::get_if<Array>(&self.value_)) return *array;
  if (const Opaque* held = std::get_if<Opaque>(&self.value_)) {
    return held->copy.Get([&] { return self.device_->backend->CopyOut(self); });
  }
  if (self.members() != nullptr) throw InvalidArgument("a packed tensor has no single value");
  throw InvalidArgument("a traced tensor has no value; it serves only in its own graph");
}

const Shape& Tensor::FindLengths() const {
  const Tensor& self = Await();
  if (const Array* array = std::get_if<Array>(&self.value_)) return array->shape();
  if (const Opaque* held = std::get_if<Opaque>(&self.value_)) {
    return held->lengths.Get([&] { return held->data->Lengths(); });
  }
  return self.members() != nullptr ? self.members()->front()->lengths() : traced()->shape.lengths();
}

PartialShape Tensor::shape() const { return traced() != nullptr ? traced()->shape : lengths(); }

}  // namespace axletree
