#include "runtime/core/devices.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {

Devices::Devices(int64_t cpu_count) {
  for (int64_t index = 0; index < cpu_count; ++index) cpus_.push_back(CpuDevice(index));
}

std::vector<DeviceRef> Devices::list() const {
  std::vector<DeviceRef> all = cpus_;
  const std::shared_lock lock(mutex_);
  all.insert(all.end(), added_.begin(), added_.end());
  return all;
}

bool Devices::Has(const DeviceRef& device) const {
  if (device->backend == nullptr) {
    return device->parts.index < std::ssize(cpus_) && cpus_[device->parts.index] == device;
  }
  const std::shared_lock lock(mutex_);
  return std::ranges::count(added_, device) > 0;
}

DeviceRef Devices::Find(const DeviceName& wanted) const {
  if (wanted.is_open()) return cpus_.front();
  const std::shared_lock lock(mutex_);
  if (DeviceRef device = FindOrNull(wanted)) return device;
  throw InvalidArgument("unknown device '", wanted, "'; the context has ", cpus_.size(),
                        " CPU device(s) and ", added_.size(), " other(s)");
}

DeviceRef Devices::FindOrNull(const DeviceName& wanted) const {
  DeviceName local = wanted;
  if (local_task_.names_task() && wanted.Task().Matches(local_task_)) {
    local = {.type = wanted.type, .index = wanted.index};
  }
  for (const DeviceRef& device : cpus_) {
    if (local.Matches(device->parts)) return device;
  }
  for (const DeviceRef& device : added_) {
    if (wanted.Matches(device->parts)) return device;
  }
  return nullptr;
}

void Devices::Add(DeviceRef device) {
  if (!device->parts.is_full()) {
    throw InvalidArgument("the device name '", device->name,
                          "' needs a job, a replica, a task, a type and an index");
  }
  const std::lock_guard lock(mutex_);
  if (FindOrNull(device->parts) != nullptr) {
    throw Error(AX_ALREADY_EXISTS, Concat("a device is already named '", device->name, "'"));
  }
  added_.push_back(std::move(device));
}

void Devices::Remove(const DeviceName& name) {
  DeviceRef removed;  // Outlives the lock, since its callback may use the context.
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(added_, ToString(name), &Device::name);
  if (found == added_.end()) throw Error(AX_NOT_FOUND, Concat("no device '", name, "' was added"));
  removed = std::move(*found);
  added_.erase(found);
}

void Devices::SetLocalTask(const DeviceName& task) {
  if (!task.is_open() && (!task.names_task() || !task.Matches(task.Task()))) {
    throw InvalidArgument("'", task, "' is not a job, a replica and a task");
  }
  const std::lock_guard lock(mutex_);
  local_task_ = task;
}

}  // namespace axletree
