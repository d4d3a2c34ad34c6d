#ifndef AXLETREE_CORE_DEVICE_H_
#define AXLETREE_CORE_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "runtime/core/device_name.h"

namespace axletree {

inline constexpr int64_t kMostCpuDevices = 1024;

class Backend;

struct Device {
  explicit Device(DeviceName full) : parts(std::move(full)), name(ToString(parts)) {}

  DeviceName parts;
  std::string name;

  // The rest is for a device that a program added.
  std::shared_ptr<const Backend> backend;
  bool is_custom = false;  // As opposed to physical.
  int64_t memory = 0;
  uint64_t incarnation = 0;
};

using DeviceRef = std::shared_ptr<const Device>;

// The first of kMostCpuDevices numbers that no other device has.
uint64_t NewIncarnation();

// All contexts share these, and they live for ever, since tensors outlive contexts. Each stands
// for the host's memory and all of its cores.
DeviceRef CpuDevice(int64_t index);

}  // namespace axletree

#endif  // AXLETREE_CORE_DEVICE_H_
