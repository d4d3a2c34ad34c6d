#ifndef AXLETREE_CORE_TIMELINE_H_
#define AXLETREE_CORE_TIMELINE_H_

#include <string>
#include <vector>

#include "runtime/core/graph.h"
#include "runtime/core/run_scope.h"

namespace axletree {

// When and where the nodes of one run ran.
class Timeline {
 public:
  // The node has just finished.
  void Record(const Node& node, const Device& device, Clock::time_point start);

  // In Chrome's trace event format, with a process for each device.
  std::string ToJson() const { return "{\"traceEvents\":[" + events_ + "]}"; }

 private:
  size_t ProcessOf(const Device& device);

  Clock::time_point origin_ = Clock::now();
  std::vector<std::string> devices_;
  std::string events_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_TIMELINE_H_
