#ifndef AXLETREE_CORE_PLACEMENT_H_
#define AXLETREE_CORE_PLACEMENT_H_

#include <cstdint>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

// The devices of a context, and the choice among them.
class Devices {
 public:
  explicit Devices(int64_t cpu_count);

  std::vector<DeviceRef> list() const { return cpus_; }

  // The first that fits.
  DeviceRef Find(const DeviceName& wanted) const;

  // An op runs where its variable or queue is, else where its first input is, else on the first
  // device: whichever of these first fits what it asks for.
  DeviceRef Place(const Call& call) const;

 private:
  bool Has(const Device& device) const { return device.parts.index < std::ssize(cpus_); }

  std::vector<DeviceRef> cpus_;
};

TensorRef CopyTo(const Tensor& tensor, const DeviceRef& device);

}  // namespace axletree

#endif  // AXLETREE_CORE_PLACEMENT_H_
