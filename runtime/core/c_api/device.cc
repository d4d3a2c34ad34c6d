#include "runtime/base/system.h"
#include "runtime/core/c_api/boundary.h"
#include "runtime/core/placement.h"

using namespace axletree;
using namespace axletree::c_api;

struct ax_device_list {
  struct Entry {
    std::string name;
    std::string type;
    int64_t memory;
    uint64_t incarnation;
  };

  std::vector<Entry> entries;
};

namespace {

const ax_device_list::Entry& EntryAt(const ax_device_list* list, size_t index) {
  return At(NonNull(list, "list")->entries, index, "device");
}

DeviceName Parse(const char* name, const char* argument) {
  return DeviceName::Parse(NonNull(name, argument));
}

ax_copy_policy Checked(ax_copy_policy policy) {
  if (policy < AX_COPY_DEFAULT || policy > AX_COPY_EXPLICIT) {
    throw InvalidArgument(policy, " is not a copy policy");
  }
  return policy;
}

}  // namespace

ax_device_list* c_api::NewDeviceList(const Context& context) {
  const int64_t memory = os::PhysicalMemory();
  auto list = std::make_unique<ax_device_list>();
  for (const DeviceRef& device : context.devices().list()) {
    list->entries.emplace_back(
        device->name, device->parts.type, device->backend ? device->memory : memory,
        device->backend ? device->incarnation : context.incarnation() + device->parts.index);
  }
  return list.release();
}

ax_status* ax_context_list_devices(const ax_context* context, ax_device_list** list) {
  return Produce(list, "list", [&] { return NewDeviceList(*NonNull(context, "context")); });
}

void ax_device_list_delete(ax_device_list* list) { delete list; }

ax_status* ax_device_list_count(const ax_device_list* list, size_t* count) {
  return Produce(count, "count", [&] { return NonNull(list, "list")->entries.size(); });
}

ax_status* ax_device_list_name(const ax_device_list* list, size_t index, const char** name) {
  return Produce(name, "name", [&] { return EntryAt(list, index).name.c_str(); });
}

ax_status* ax_device_list_type(const ax_device_list* list, size_t index, const char** type) {
  return Produce(type, "type", [&] { return EntryAt(list, index).type.c_str(); });
}

ax_status* ax_device_list_memory(const ax_device_list* list, size_t index, int64_t* bytes) {
  return Guard([&] {
    int64_t& result = Result(bytes, "bytes", -1);
    result = EntryAt(list, index).memory;
  });
}

ax_status* ax_device_list_incarnation(const ax_device_list* list, size_t index,
                                      uint64_t* incarnation) {
  return Produce(incarnation, "incarnation", [&] { return EntryAt(list, index).incarnation; });
}

ax_status* ax_tensor_copy_to_device(ax_tensor* tensor, ax_context* context, const char* device,
                                    ax_tensor** copy) {
  return Produce(copy, "copy", [&] {
    const DeviceRef target = NonNull(context, "context")->devices().Find(Parse(device, "device"));
    return ToHandle(CopyTo(*context, *Share(tensor, "tensor"), target).Detach());
  });
}

ax_status* ax_tensor_pack(ax_context* context, ax_tensor* const* members, size_t count,
                          ax_tensor** packed) {
  return Produce(packed, "packed", [&] {
    return WithSubject("pack", [&] {
      const Tensors shared = ShareAll(members, count, "members");
      return ToHandle(Pack(*NonNull(context, "context"), shared).Detach());
    });
  });
}

ax_status* ax_context_set_local_task(ax_context* context, const char* task) {
  return Guard([&] { NonNull(context, "context")->devices().SetLocalTask(Parse(task, "task")); });
}

ax_status* ax_device_name_merge(const char* first, const char* second, ax_buffer* merged) {
  return Guard([&] {
    EmptyBuffer(merged, "merged") = ToString(Parse(first, "first").Merge(Parse(second, "second")));
  });
}

ax_status* ax_device_name_matches(const char* constraint, const char* name, bool* matches) {
  return Produce(matches, "matches",
                 [&] { return Parse(constraint, "constraint").Matches(Parse(name, "name")); });
}

ax_status* ax_device_name_same_address_space(const char* first, const char* second, bool* same) {
  return Produce(same, "same", [&] {
    const DeviceName task = Parse(first, "first").Task();
    return task.Matches(Parse(second, "second")) && task.names_task();
  });
}

ax_status* ax_context_options_set_copy_policy(ax_context_options* options, ax_copy_policy policy) {
  return Guard([&] { NonNull(options, "options")->copy_policy = Checked(policy); });
}

ax_status* ax_context_set_thread_copy_policy(ax_context* context, ax_copy_policy policy) {
  return Guard([&] { NonNull(context, "context")->SetThreadCopyPolicy(Checked(policy)); });
}
