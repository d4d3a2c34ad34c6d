#include "runtime/core/session.h"

#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/core/optimizers/registry.h"
#include "runtime/core/resources/queue.h"

namespace axletree {
namespace {

// A program that fetches something new in each run must not fill the memory with plans.
constexpr size_t kMostPlans = 256;

ContextOptions Synchronous(ContextOptions options) {
  options.asynchronous = false;
  return options;
}

}  // namespace

Session::Session(std::shared_ptr<const Graph> graph, ContextOptions options, int64_t time_limit)
    : graph_(std::move(graph)), time_limit_(time_limit), context_(Synchronous(options)) {
  CheckTimeLimit(time_limit);
}

RunScope Session::Enter(int64_t time_limit, Timeline* timeline) const {
  if (is_closed_) throw FailedPrecondition("the session is closed");
  return RunScope(time_limit != 0 ? time_limit : time_limit_, &is_closed_, timeline);
}

Tensors Session::Run(const Cut& cut, TensorSpan values, int64_t time_limit, Timeline* timeline) {
  const RunScope scope = Enter(time_limit, timeline);
  const OpDefRef plan = Plan(cut);
  if (!plan->attrs.empty()) {
    throw InvalidArgument("a needed node has the symbol '", plan->attrs.front().name, "'");
  }
  const Attrs attrs(plan->attrs);
  const DeviceName anywhere;
  const Call call = {attrs, values, &context_, &anywhere};
  plan->CheckTypes(call);
  Tensors on_host;
  for (const TensorRef& value : values) {
    on_host.push_back(value->is_array() ? value : Tensor::Of(value->array()));
  }
  return plan->body->Run({attrs, on_host, &context_, &anywhere});
}

OpDefRef Session::Plan(const Cut& cut) {
  std::unique_lock lock(plans_mutex_);
  if (const auto found = plans_.find(cut); found != plans_.end()) return found->second;
  lock.unlock();  // Other runs need not wait for an optimizer.
  FunctionDefinition plan = Extract(*graph_, cut, NeededFor(*graph_, cut));
  plan.name = "run";
  const OpDefRef optimized = Optimize(MakeFunction(std::move(plan)));
  lock.lock();
  if (plans_.size() == kMostPlans) plans_.clear();
  return plans_.emplace(cut, optimized).first->second;
}

Array Session::FindQueue(const std::string& name) {
  const OpDefRef maker = FindPrimitive("fifo_queue");
  for (size_t number = 0, count = graph_->size(); number < count && !name.empty(); ++number) {
    const Node& node = graph_->node(number);
    if (node.def != maker || node.attrs.Get<std::string>("shared_name") != name) continue;
    return context_.RunNode(node, {node.attrs, {}, &context_, &node.device}).front()->array();
  }
  throw Error(AX_NOT_FOUND, Concat("no queue of the graph is named '", name, "'"));
}

void Session::Put(const std::string& queue, const Tensor& element, int64_t time_limit) {
  const RunScope scope = Enter(time_limit);
  const Array handle = FindQueue(queue);
  WithSubject(Concat("queue '", queue, "'"), [&] {
    ResourceIn<Queue>(handle).Put({&element.array(), 1}, context_.options().is_interrupted);
  });
}

TensorRef Session::Take(const std::string& queue, int64_t time_limit) {
  const RunScope scope = Enter(time_limit);
  const Array handle = FindQueue(queue);
  return WithSubject(Concat("queue '", queue, "'"), [&] {
    return Tensor::Of(ResourceIn<Queue>(handle).Take(1, 1, context_.options().is_interrupted)[0]);
  });
}

}  // namespace axletree
