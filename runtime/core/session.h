#ifndef AXLETREE_CORE_SESSION_H_
#define AXLETREE_CORE_SESSION_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/core/context.h"
#include "runtime/core/extraction.h"
#include "runtime/core/run_scope.h"

namespace axletree {

// Runs parts of a graph, each as a function in a context of its own. Time limits are in
// microseconds, and 0 stands for the session's.
class Session {
 public:
  Session(std::shared_ptr<const Graph> graph, ContextOptions options, int64_t time_limit);

  const Graph& graph() const { return *graph_; }
  const Context& context() const { return context_; }

  // `values` feed the inputs of the cut. The timeline is optional.
  Tensors Run(const Cut& cut, TensorSpan values, int64_t time_limit, Timeline* timeline);

  void Put(const std::string& queue, const Tensor& element, int64_t time_limit);
  TensorRef Take(const std::string& queue, int64_t time_limit);

  void Close() { is_closed_ = true; }

 private:
  RunScope Enter(int64_t time_limit, Timeline* timeline = nullptr) const;
  OpDefRef Plan(const Cut& cut);
  Array FindQueue(const std::string& name);

  const std::shared_ptr<const Graph> graph_;
  const int64_t time_limit_;
  ax_context context_;
  std::atomic<bool> is_closed_ = false;
  std::mutex plans_mutex_;
  std::map<Cut, OpDefRef> plans_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_SESSION_H_
