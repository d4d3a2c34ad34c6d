#include "runtime/core/run_scope.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace axletree {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);
constexpr std::chrono::milliseconds kInterruptInterval(50);

// The clock counts nanoseconds in 64 bits, which a longer limit could overflow.
constexpr std::chrono::microseconds kForEver = std::chrono::years(100);

thread_local const RunScope* current = nullptr;

}  // namespace

void CheckTimeLimit(int64_t time_limit) {
  if (time_limit < 0) throw InvalidArgument("the time limit ", time_limit, " is negative");
}

RunScope::RunScope(int64_t time_limit, const std::atomic<bool>* is_closed, Timeline* timeline)
    : outer_(current),
      time_limit_(time_limit),
      is_closed_(is_closed),
      timeline_(timeline != nullptr ? timeline : CurrentTimeline()) {
  CheckTimeLimit(time_limit);
  if (time_limit > 0) {
    deadline_ = Clock::now() + std::min(std::chrono::microseconds(time_limit), kForEver);
  }
  current = this;
}

RunScope::~RunScope() { current = outer_; }

void RunScope::CheckCurrent() {
  for (const RunScope* scope = current; scope != nullptr; scope = scope->outer_) {
    if (scope->is_closed_ != nullptr && *scope->is_closed_) {
      throw Error(AX_CANCELLED, "the op was cancelled, or its session was closed");
    }
    if (scope->time_limit_ > 0 && Clock::now() >= scope->deadline_) {
      throw Error(AX_DEADLINE_EXCEEDED,
                  Concat("the time limit of ", scope->time_limit_, " microseconds passed"));
    }
  }
}

void RunScope::CheckBetweenNodes(bool (*is_interrupted)()) {
  CheckCurrent();
  thread_local Clock::time_point due;
  if (is_interrupted == nullptr || Clock::now() < due) return;
  if (is_interrupted()) throw Error(AX_CANCELLED, "the run was interrupted");
  due = Clock::now() + kInterruptInterval;
}

Clock::duration RunScope::Patience() {
  Clock::duration patience = kPollInterval;
  for (const RunScope* scope = current; scope != nullptr; scope = scope->outer_) {
    patience = std::min(patience, scope->deadline_ - Clock::now());
  }
  return patience;
}

Timeline* RunScope::CurrentTimeline() { return current == nullptr ? nullptr : current->timeline_; }

}  // namespace axletree
