#include "runtime/core/placement.h"

#include "runtime/base/error.h"

namespace axletree {

Devices::Devices(int64_t cpu_count) {
  for (int64_t index = 0; index < cpu_count; ++index) cpus_.push_back(CpuDevice(index));
}

DeviceRef Devices::Find(const DeviceName& wanted) const {
  for (const DeviceRef& device : cpus_) {
    if (wanted.Matches(device->parts)) return device;
  }
  throw InvalidArgument("unknown device '", wanted, "'; the context has ", cpus_.size(),
                        " CPU device(s)");
}

DeviceRef Devices::Place(const Call& call) const {
  const auto fits = [&](const TensorRef& input) {
    return Has(*input->device()) && call.device->Matches(input->device()->parts);
  };
  for (const TensorRef& input : call.inputs) {
    if (input->dtype() == DType::kResource && fits(input)) return input->device();
  }
  if (!call.inputs.empty() && fits(call.inputs.front())) return call.inputs.front()->device();
  return Find(*call.device);
}

// Elements never change, and CPU devices have the same memory.
TensorRef CopyTo(const Tensor& tensor, const DeviceRef& device) {
  return Tensor::Of(tensor.array(), device);
}

}  // namespace axletree
