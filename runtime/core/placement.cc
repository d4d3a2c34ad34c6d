#include "runtime/core/placement.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/backend.h"
#include "runtime/core/context.h"
#include "runtime/core/function.h"

namespace axletree {
namespace {

bool IsResource(const TensorRef& tensor) { return tensor->dtype() == DType::kResource; }

DeviceRef CustomDeviceOf(TensorSpan inputs) {
  DeviceRef custom;
  for (const TensorRef& input : inputs) {
    if (!input->device()->is_custom) continue;
    if (custom != nullptr && custom != input->device()) {
      throw InvalidArgument("inputs are on two custom devices, ", custom->name, " and ",
                            input->device()->name);
    }
    custom = input->device();
  }
  return custom;
}

// The usual case, which needs none of the rules. Every context has that CPU.
bool IsAllOnFirstCpu(TensorSpan inputs) {
  static const Device* const first = CpuDevice(0).get();
  const auto is_there = [](const TensorRef& input) { return input->device().get() == first; };
  return !inputs.empty() && std::ranges::all_of(inputs, is_there);
}

// Null if the op is left to the physical devices.
DeviceRef PlaceOnCustom(const OpDefRef& def, const Call& call, const DeviceRef& asked) {
  const DeviceRef custom = CustomDeviceOf(call.inputs);
  const DeviceRef otherwise = asked != nullptr && asked->is_custom ? asked : nullptr;
  if (custom == nullptr) return otherwise;
  if (otherwise == nullptr) {
    if (const auto vote = custom->backend->Vote(def, call)) return *vote ? custom : nullptr;
  }
  bool is_held_back = asked != nullptr;
  for (const TensorRef& input : call.inputs) {
    if (IsResource(input) && input->device() == custom) return custom;
    is_held_back |= IsResource(input);
  }
  return is_held_back ? otherwise : custom;
}

DeviceRef PlaceOnPhysical(const OpDef& def, const Call& call, const DeviceRef& asked) {
  const Devices& devices = call.context->devices();
  const auto home = [&](const TensorRef& input) -> const DeviceRef& {
    const bool is_left_open = input->members() != nullptr && asked == nullptr;
    return (is_left_open ? input->members()->front() : input)->device();
  };
  const auto draws = [&](const TensorRef& input) {
    return !home(input)->is_custom && devices.Has(home(input));
  };
  const auto fits = [&](const TensorRef& input) {
    // "/cpu:0" means this process's, though it matches that of every task.
    if (asked && !asked->backend && home(input)->backend) return false;
    return call.device->Matches(home(input)->parts);
  };
  for (const TensorRef& input : call.inputs) {
    if (!IsResource(input) || !draws(input)) continue;
    // Only CPUs can reach each other's variables. The nodes of a function find their own way.
    if (fits(input) || (!def.body && (asked->backend || home(input)->backend))) return home(input);
  }
  // Or else `2 * x` would bring a remote `x` here.
  for (const TensorRef& input : call.inputs) {
    if (input->device()->backend && draws(input) && fits(input)) return home(input);
  }
  if (!call.inputs.empty() && draws(call.inputs.front()) && fits(call.inputs.front())) {
    return home(call.inputs.front());
  }
  return asked != nullptr ? asked : devices.Find({});
}

TensorRef MemberOn(const DeviceRef& device, const TensorRef& input) {
  const Tensors* members = input->members();
  if (members == nullptr) return input;
  for (const TensorRef& member : *members) {
    if (member->device() == device || members->size() == 1) return member;
  }
  throw InvalidArgument("a packed input has no member on ", device->name);
}

// Whether the call cannot be handed over whole, so that its nodes are placed one by one.
bool SpansDevices(const OpDef& def, const Call& call, const DeviceRef& device) {
  if (def.body == nullptr) return false;
  return def.body->has_placements || std::ranges::any_of(call.inputs, [&](const TensorRef& input) {
           return input->members() != nullptr || (IsResource(input) && input->device() != device);
         });
}

// The same device for the same group.
DeviceRef CompositeDevice(const std::set<std::string>& group) {
  static std::mutex mutex;
  static auto& devices = *new std::map<std::set<std::string>, DeviceRef>;
  const std::lock_guard lock(mutex);
  const DeviceName name = {"localhost", 0, 0, "COMPOSITE", std::ssize(devices)};
  return devices.try_emplace(group, std::make_shared<const Device>(name)).first->second;
}

}  // namespace

DeviceRef Place(const OpDefRef& def, const Call& call) {
  if (call.device->is_open() && IsAllOnFirstCpu(call.inputs)) return call.inputs.front()->device();
  const DeviceRef asked =
      call.device->is_open() ? nullptr : call.context->devices().Find(*call.device);
  DeviceRef custom = PlaceOnCustom(def, call, asked);
  return custom != nullptr ? custom : PlaceOnPhysical(*def, call, asked);
}

Tensors RunOn(const DeviceRef& device, const OpDefRef& def, const Call& call,
              const TypeList& types) {
  if (device->backend == nullptr && std::ranges::all_of(call.inputs, &Tensor::is_array)) {
    return def->Run(call, types, device);
  }
  // An input that failed does so with its own error, rather than as a fault of this op.
  Tensors inputs;
  for (const TensorRef& input : call.inputs) inputs.push_back(TensorRef::Share(input->Await()));
  const Call ready = {call.attrs, inputs, call.context, call.device};
  const bool runs_nodes =
      def->body && !device->is_custom && (!device->backend || SpansDevices(*def, ready, device));
  if (runs_nodes) return def->Run(ready, types, device);
  WithSubject(def->name, [&] {
    if (device->is_custom) return;
    for (TensorRef& input : inputs) {
      input = MemberOn(device, input);
      if (input->device() != device) input = CopyTo(*call.context, *input, device);
    }
  });
  if (device->backend == nullptr) return def->Run(ready, types, device);
  return WithSubject(def->name, [&] { return device->backend->Execute(def, ready, types); });
}

TensorRef CopyTo(Context& context, const Tensor& tensor, const DeviceRef& device) {
  const Tensor& source = tensor.Await();
  if (source.device() == device) return TensorRef::Share(source);
  if (device->is_custom && !source.traced()) {
    return device->backend->CopyIn(context, TensorRef::Share(source));
  }
  // Elements never change, and CPU devices have the same memory.
  const bool is_custom = source.opaque() != nullptr && source.device()->is_custom;
  Array array = is_custom ? source.device()->backend->CopyOut(source) : source.array();
  if (device->backend == nullptr) return Tensor::Of(std::move(array), device);
  return device->backend->CopyIn(context, Tensor::Of(std::move(array)));
}

TensorRef Pack(Context& context, Tensors members) {
  if (members.empty()) throw InvalidArgument("there must be at least one member");
  for (TensorRef& member : members) {
    if (member->traced() != nullptr) throw InvalidArgument("a member is a traced tensor");
    member = TensorRef::Share(member->Await());
  }
  for (const TensorRef& member : members) {
    if (member->device()->is_custom) return member->device()->backend->Pack(context, members);
  }
  const Tensor& first = *members.front();
  std::set<std::string> group;
  for (const TensorRef& member : members) {
    if (member->members() != nullptr) throw InvalidArgument("a member is itself packed");
    if (member->dtype() != first.dtype() || member->lengths() != first.lengths()) {
      throw InvalidArgument("members are ", first.dtype(), " ", first.shape(), " and ",
                            member->dtype(), " ", member->shape());
    }
    group.insert(member->device()->name);
  }
  DeviceRef device = group.size() == 1 ? first.device() : CompositeDevice(group);
  return Tensor::Of(std::move(members), std::move(device));
}

}  // namespace axletree
