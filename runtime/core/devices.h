#ifndef AXLETREE_CORE_DEVICES_H_
#define AXLETREE_CORE_DEVICES_H_

#include <cstdint>
#include <shared_mutex>
#include <vector>

#include "runtime/core/device.h"

namespace axletree {

// The devices of a context: its CPUs, and then those that were added.
class Devices {
 public:
  explicit Devices(int64_t cpu_count);

  std::vector<DeviceRef> list() const;
  bool Has(const DeviceRef& device) const;

  // The first that fits.
  DeviceRef Find(const DeviceName& wanted) const;

  void Add(DeviceRef device);
  void Remove(const DeviceName& name);
  void SetLocalTask(const DeviceName& task);

 private:
  DeviceRef FindOrNull(const DeviceName& wanted) const;

  std::vector<DeviceRef> cpus_;
  mutable std::shared_mutex mutex_;
  std::vector<DeviceRef> added_;
  DeviceName local_task_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_DEVICES_H_
