#ifndef AXLETREE_CORE_CONTEXT_H_
#define AXLETREE_CORE_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "axletree/device.h"
#include "runtime/core/devices.h"
#include "runtime/core/graph.h"
#include "runtime/core/library.h"
#include "runtime/core/resources/resource.h"

namespace axletree {

class Executor;

struct ContextOptions {
  bool asynchronous = false;
  int64_t cpu_devices = 1;
  ax_copy_policy copy_policy = AX_COPY_DEFAULT;
  bool (*is_interrupted)() = nullptr;
};

// Owns the devices, the registered functions and the state of execution.
class Context {
 public:
  // With a graph, ops become its nodes instead of running.
  explicit Context(const ContextOptions& options, std::shared_ptr<Graph> graph = nullptr);
  ~Context();

  const ContextOptions& options() const { return options_; }
  uint64_t incarnation() const { return incarnation_; }
  const std::shared_ptr<Graph>& graph() const { return graph_; }
  const Devices& devices() const { return devices_; }
  Devices& devices() { return devices_; }
  const Library& library() const { return library_; }
  Library& library() { return library_; }
  NamedResources& resources() { return resources_; }

  void SetThreadCopyPolicy(ax_copy_policy policy);

  // Chooses the device of an eager call, and holds its inputs to the copy policy.
  DeviceRef Place(const OpDefRef& def, const Call& call) const;

  // Runs a call whose types have been checked, now or on the executor.
  Tensors Execute(const OpDefRef& def, const Call& call, const TypeList& output_types,
                  const DeviceRef& device);

  // Places and runs one node of a function, now.
  Tensors RunNode(const Node& node, const Call& call);

  void Wait();
  void ClearError();

  // Ops count themselves, so that deleting the context under one is an error and not a crash.
  void AttachOp() { ++live_ops_; }
  void DetachOp() { --live_ops_; }
  void PrepareToDelete();

 private:
  ax_copy_policy CopyPolicy() const;

  const ContextOptions options_;
  const uint64_t incarnation_;
  const std::shared_ptr<Graph> graph_;
  Devices devices_;
  Library library_;
  NamedResources resources_;
  std::atomic<int64_t> live_ops_ = 0;
  std::unique_ptr<Executor> executor_;  // Null in a synchronous context.
};

}  // namespace axletree

// Here, because a callback gets the context that runs it as a handle.
struct ax_context : axletree::Context {
  using Context::Context;
};

#endif  // AXLETREE_CORE_CONTEXT_H_
