#ifndef AXLETREE_CORE_EXECUTOR_H_
#define AXLETREE_CORE_EXECUTOR_H_

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/core/attrs.h"
#include "runtime/core/tensor.h"

namespace axletree {

// Runs work in order on one thread, so each job finds the results of earlier ones ready. After a
// failure all work fails with the same error, until that is cleared.
class Executor {
 public:
  using Work = std::function<Tensors()>;

  Executor();
  ~Executor();  // Finishes what was submitted.

  // Returns promises that the results of `work` will fulfil.
  Tensors Submit(const TypeList& types, const DeviceRef& device, Work work);

  // Each of these first finishes what was submitted.
  void Drain();
  void ThrowIfFailed();
  void ClearError();

  bool OnOwnThread() const { return std::this_thread::get_id() == thread_.get_id(); }

 private:
  struct Job {
    Work work;
    Tensors promises;
  };

  std::unique_lock<std::mutex> LockWhenIdle();
  void Serve();
  void Run(Job job, const std::exception_ptr& earlier_error);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable idle_;
  std::deque<Job> queue_;
  size_t unfinished_ = 0;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::thread thread_;  // Last, so that it starts after the rest is made.
};

}  // namespace axletree

#endif  // AXLETREE_CORE_EXECUTOR_H_
