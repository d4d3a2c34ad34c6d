#ifndef AXLETREE_CORE_DEVICE_NAME_H_
#define AXLETREE_CORE_DEVICE_NAME_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace axletree {

// All or part of "/job:NAME/replica:N/task:N/device:TYPE:N". An empty or negative field is open.
struct DeviceName {
  static DeviceName Parse(std::string_view text);

  bool is_open() const { return job.empty() && type.empty() && (replica & task & index) < 0; }

  bool names_task() const { return !job.empty() && (replica | task) >= 0; }
  bool is_full() const { return names_task() && !type.empty() && index >= 0; }

  // The job, the replica and the task alone.
  DeviceName Task() const { return {job, replica, task}; }

  // The fields of both. Refuses a conflict.
  DeviceName Merge(const DeviceName& other) const;

  // Whether `name` has every field that this one fixes.
  bool Matches(const DeviceName& name) const;

  std::string job = "";
  int64_t replica = -1;
  int64_t task = -1;
  std::string type = "";
  int64_t index = -1;
};

std::string ToString(const DeviceName& name);

}  // namespace axletree

#endif  // AXLETREE_CORE_DEVICE_NAME_H_
