#ifndef AXLETREE_CORE_RUN_SCOPE_H_
#define AXLETREE_CORE_RUN_SCOPE_H_

#include <atomic>
#include <chrono>
#include <cstdint>

namespace axletree {

class Timeline;

using Clock = std::chrono::steady_clock;

// Limits all that the thread does while it lives, even in ops that a callback starts. Scopes nest.
class RunScope {
 public:
  // A time limit of 0 microseconds is none. The pointers are optional.
  explicit RunScope(int64_t time_limit, const std::atomic<bool>* is_closed = nullptr,
                    Timeline* timeline = nullptr);
  RunScope(const RunScope&) = delete;
  ~RunScope();

  // Throws if the time is up, or the work was called off.
  static void CheckCurrent();

  // The same, and now and then it also asks the optional `is_interrupted`, which can be slow.
  static void CheckBetweenNodes(bool (*is_interrupted)());

  // How long to block before checking again.
  static Clock::duration Patience();

  static Timeline* CurrentTimeline();

 private:
  const RunScope* outer_;
  int64_t time_limit_;
  Clock::time_point deadline_ = Clock::time_point::max();
  const std::atomic<bool>* is_closed_;
  Timeline* timeline_;
};

void CheckTimeLimit(int64_t time_limit);

}  // namespace axletree

#endif  // AXLETREE_CORE_RUN_SCOPE_H_
