#include "runtime/core/device.h"

#include <atomic>
#include <chrono>

namespace axletree {

// Starts from the time, so that other processes give other numbers.
uint64_t NewIncarnation() {
  static std::atomic<uint64_t> next = std::chrono::system_clock::now().time_since_epoch().count();
  return next += kMostCpuDevices;
}

DeviceRef CpuDevice(int64_t index) {
  static std::atomic<const Device*> devices[kMostCpuDevices];
  const Device* device = devices[index];
  if (device == nullptr) {
    auto made = std::make_unique<const Device>(DeviceName{"localhost", 0, 0, "CPU", index});
    if (devices[index].compare_exchange_strong(device, made.get())) device = made.release();
  }
  return DeviceRef(DeviceRef(), device);  // A pointer that counts nothing.
}

}  // namespace axletree
