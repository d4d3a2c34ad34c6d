#ifndef AXLETREE_CORE_DEVICE_H_
#define AXLETREE_CORE_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "runtime/core/device_name.h"

namespace axletree {

inline constexpr int64_t kMostCpuDevices = 1024;

struct Device {
  explicit Device(DeviceName full) : parts(std::move(full)), name(ToString(parts)) {}

  DeviceName parts;
  std::string name;
};

using DeviceRef = std::shared_ptr<const Device>;

// All contexts share these, and they live for ever, since tensors outlive contexts. Each stands
// for the host's memory and all of its cores.
DeviceRef CpuDevice(int64_t index);

}  // namespace axletree

#endif  // AXLETREE_CORE_DEVICE_H_
