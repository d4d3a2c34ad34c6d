#ifndef AXLETREE_CORE_CONTEXT_H_
#define AXLETREE_CORE_CONTEXT_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "runtime/core/executor.h"
#include "runtime/core/op_def.h"

namespace axletree {

using OpDefRef = std::shared_ptr<const OpDef>;

struct ContextOptions {
  bool asynchronous = false;
};

// Owns the registered functions and the state of execution.
class Context {
 public:
  explicit Context(const ContextOptions& options);

  OpDefRef FindOp(std::string_view name) const;
  void AddFunction(OpDefRef function);
  void RemoveFunction(std::string_view name);

  // Runs a call whose types have been checked, now or on the executor.
  Tensors Execute(const OpDefRef& def, const Call& call, const TypeList& output_types);

  void Wait();
  void ClearError();

  // Ops count themselves, so that deleting the context under one is an error and not a crash.
  void AttachOp() { ++live_ops_; }
  void DetachOp() { --live_ops_; }
  void PrepareToDelete();

 private:
  mutable std::shared_mutex functions_mutex_;
  std::map<std::string, OpDefRef, std::less<>> functions_;
  std::atomic<int64_t> live_ops_ = 0;
  std::unique_ptr<Executor> executor_;  // Null in a synchronous context.
};

}  // namespace axletree

#endif  // AXLETREE_CORE_CONTEXT_H_
