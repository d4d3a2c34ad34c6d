#include "runtime/core/context.h"

#include <mutex>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"

namespace axletree {

Context::Context(const ContextOptions& options)
    : executor_(options.asynchronous ? std::make_unique<Executor>() : nullptr) {}

OpDefRef Context::FindOp(std::string_view name) const {
  const std::shared_lock lock(functions_mutex_);
  if (const auto found = functions_.find(name); found != functions_.end()) return found->second;
  // Primitives live for ever, so they get a pointer that counts nothing.
  if (const OpDef* primitive = FindPrimitive(name)) return OpDefRef(OpDefRef(), primitive);
  throw Error(AX_NOT_FOUND, Concat("no primitive or function is named '", name, "'"));
}

void Context::AddFunction(OpDefRef function) {
  const std::lock_guard lock(functions_mutex_);
  if (functions_.try_emplace(function->name, function).first->second != function) {
    throw Error(AX_ALREADY_EXISTS, Concat("another function is named '", function->name, "'"));
  }
}

void Context::RemoveFunction(std::string_view name) {
  OpDefRef removed;  // Outlives the lock, since its release callback may use this context.
  const std::lock_guard lock(functions_mutex_);
  const auto found = functions_.find(name);
  if (found == functions_.end()) {
    throw Error(AX_NOT_FOUND, Concat("no function is named '", name, "'"));
  }
  removed = std::move(functions_.extract(found).mapped());
}

Tensors Context::Execute(const OpDefRef& def, const Call& call, const TypeList& output_types) {
  // An op started by a running function would otherwise queue behind the job that waits for it.
  if (executor_ != nullptr && !executor_->OnOwnThread()) {
    Tensors inputs(call.inputs.begin(), call.inputs.end());
    return executor_->Submit(
        output_types, [this, def, attrs = call.attrs, inputs = std::move(inputs), output_types] {
          return def->Run({*this, attrs, inputs}, output_types);
        });
  }
  Tensors outputs;
  for (Array& array : def->Run(call, output_types)) {
    outputs.push_back(TensorRef::Make(std::move(array)));
  }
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
    throw Error(AX_FAILED_PRECONDITION,
                Concat("the context still has ", count, " op(s); delete them first"));
  }
}

}  // namespace axletree
