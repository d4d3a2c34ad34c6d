#include "runtime/core/resources/queue.h"

#include <algorithm>
#include <iterator>
#include <memory>

#include "runtime/core/run_scope.h"

namespace axletree {

// A place in a line of callers. It is made and destroyed under the lock.
class Queue::Turn {
 public:
  Turn(Queue& queue, std::list<Turn*>& line) : queue_(queue), line_(line) { line_.push_back(this); }
  ~Turn() {
    line_.remove(this);
    queue_.changed_.notify_all();
  }

  bool has_come() const { return line_.front() == this; }

 private:
  Queue& queue_;
  std::list<Turn*>& line_;
};

void Queue::Wait(Lock& lock, InterruptCheck is_interrupted, FunctionRef<bool()> is_done) {
  while (!changed_.wait_for(lock, RunScope::Patience(), is_done)) {
    RunScope::CheckCurrent();
    lock.unlock();  // The check may have to wait for Python's lock.
    const bool was_interrupted = is_interrupted != nullptr && is_interrupted();
    lock.lock();
    if (was_interrupted) throw Error(AX_CANCELLED, "the wait was interrupted");
  }
}

void Queue::Put(std::span<const Array> elements, InterruptCheck is_interrupted) {
  std::vector<Array> frozen;
  for (const Array& element : elements) {
    CheckAdmits(element.dtype(), element.shape(), "an element");
    frozen.push_back(element.Frozen());
  }
  Lock lock(mutex_);
  if (is_closed_) throw Error(AX_CANCELLED, "the queue is closed");
  const Turn turn(*this, putters_);
  for (const Array& element : frozen) {
    Wait(lock, is_interrupted, [&] { return turn.has_come() && elements_.size() < capacity_; });
    elements_.push_back(element);
    changed_.notify_all();
  }
}

std::vector<Array> Queue::Take(size_t count, size_t least, InterruptCheck is_interrupted) {
  std::vector<Array> taken;
  Lock lock(mutex_);
  const Turn turn(*this, takers_);
  try {
    // More than one round only for a batch that the queue cannot hold.
    while (taken.size() < count) {
      const size_t wanted = std::min(count - taken.size(), capacity_);
      Wait(lock, is_interrupted,
           [&] { return turn.has_come() && (elements_.size() >= wanted || has_ended()); });
      const auto end = elements_.begin() + std::min(wanted, elements_.size());
      if (elements_.empty()) break;
      taken.insert(taken.end(), elements_.begin(), end);
      elements_.erase(elements_.begin(), end);
      changed_.notify_all();
    }
    if (taken.size() >= least) return taken;
    throw OutOfRange("the queue is closed, and has ", taken.size(), " of ", count, " element(s)");
  } catch (...) {
    elements_.insert(elements_.begin(), taken.begin(), taken.end());
    throw;
  }
}

void Queue::ForgetOtherThreads() {
  // These are made anew without being destroyed, since that would wait for the threads in them.
  std::construct_at(&changed_);
  std::construct_at(&putters_);
  std::construct_at(&takers_);
}

void Queue::Close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

size_t Queue::size() const {
  const std::lock_guard lock(mutex_);
  return std::min(elements_.size(), capacity_);
}

}  // namespace axletree
