#include "runtime/core/context.h"

#include <map>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/executor.h"
#include "runtime/core/placement.h"
#include "runtime/core/timeline.h"

namespace axletree {
namespace {

// By the incarnation of the context, since an address can be used again.
thread_local std::map<uint64_t, ax_copy_policy> thread_copy_policies;

}  // namespace

Context::Context(const ContextOptions& options, std::shared_ptr<Graph> graph)
    : options_(options),
      incarnation_(NewIncarnation()),
      graph_(std::move(graph)),
      devices_(options.cpu_devices),
      executor_(options.asynchronous ? std::make_unique<Executor>() : nullptr) {}

Context::~Context() = default;

void Context::SetThreadCopyPolicy(ax_copy_policy policy) {
  thread_copy_policies.erase(incarnation_);
  if (policy != AX_COPY_DEFAULT) thread_copy_policies[incarnation_] = policy;
}

ax_copy_policy Context::CopyPolicy() const {
  const auto found = thread_copy_policies.find(incarnation_);
  return found == thread_copy_policies.end() ? options_.copy_policy : found->second;
}

DeviceRef Context::Place(const OpDefRef& def, const Call& call) const {
  for (const TensorRef& input : call.inputs) {
    if (input->traced() != nullptr) {
      throw InvalidArgument("an input is a traced tensor, which serves only in its own graph");
    }
  }
  DeviceRef device = axletree::Place(def, call);
  for (const TensorRef& input : call.inputs) {
    if (input->device() == device || device->is_custom || input->members() != nullptr) continue;
    if (CopyPolicy() != AX_COPY_EXPLICIT) continue;
    throw InvalidArgument("an input is on ", input->device()->name, ", but the op runs on ",
                          device->name, "; copy it there, or allow automatic copies");
  }
  return device;
}

Tensors Context::Execute(const OpDefRef& def, const Call& call, const TypeList& output_types,
                         const DeviceRef& device) {
  // An op started by a running function would otherwise queue behind the job that waits for it.
  if (executor_ == nullptr || executor_->OnOwnThread()) {
    return RunOn(device, def, call, output_types);
  }
  Tensors inputs(call.inputs.begin(), call.inputs.end());
  return executor_->Submit(
      output_types, device,
      [=, this, attrs = call.attrs, wanted = *call.device, inputs = std::move(inputs)] {
        return RunOn(device, def, {attrs, inputs, this, &wanted}, output_types);
      });
}

Tensors Context::RunNode(const Node& node, const Call& call) {
  const DeviceRef device =
      WithSubject(node.def->name, [&] { return axletree::Place(node.def, call); });
  Timeline* timeline = RunScope::CurrentTimeline();
  const Clock::time_point start = timeline != nullptr ? Clock::now() : Clock::time_point();
  Tensors outputs = RunOn(device, node.def, call, node.types);
  if (timeline != nullptr) timeline->Record(node, *device, start);
  return outputs;
}

void Context::Wait() {
  if (executor_ != nullptr) executor_->ThrowIfFailed();
}

void Context::ClearError() {
  if (executor_ != nullptr) executor_->ClearError();
}

void Context::PrepareToDelete() {
  if (executor_ != nullptr) executor_->Drain();
  if (const int64_t count = live_ops_; count > 0) {
    throw FailedPrecondition("the context still has ", count, " op(s); delete them first");
  }
}

}  // namespace axletree
