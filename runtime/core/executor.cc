#include "runtime/core/executor.h"

#include <utility>

#include "runtime/base/error.h"

namespace axletree {

Executor::Executor() : thread_([this] { Serve(); }) {}

Executor::~Executor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_one();
  thread_.join();
}

Tensors Executor::Submit(const TypeList& types, const DeviceRef& device, Work work) {
  Tensors outputs;
  for (DType type : types) outputs.push_back(Tensor::Promise(type, device));
  Job job = {std::move(work), outputs};
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  queue_.push_back(std::move(job));
  ++unfinished_;
  has_work_.notify_one();
  return outputs;
}

void Executor::Drain() { LockWhenIdle(); }

void Executor::ThrowIfFailed() {
  const std::unique_lock lock = LockWhenIdle();
  if (error_) std::rethrow_exception(error_);
}

void Executor::ClearError() {
  const std::unique_lock lock = LockWhenIdle();
  error_ = nullptr;
}

std::unique_lock<std::mutex> Executor::LockWhenIdle() {
  if (OnOwnThread()) {
    throw FailedPrecondition("a callback cannot wait for the context that runs it");
  }
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return unfinished_ == 0; });
  return lock;
}

void Executor::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    Job job = std::move(queue_.front());
    queue_.pop_front();
    const std::exception_ptr earlier_error = error_;
    // Running a job and dropping its inputs can both call back into the library.
    lock.unlock();
    Run(std::move(job), earlier_error);
    lock.lock();
    if (--unfinished_ == 0) idle_.notify_all();
  }
}

void Executor::Run(Job job, const std::exception_ptr& earlier_error) {
  try {
    if (earlier_error) std::rethrow_exception(earlier_error);
    const Tensors results = job.work();
    for (const TensorRef& result : results) result->Await();  // Before any promise is settled.
    for (size_t i = 0; i < results.size(); ++i) job.promises[i]->Fulfil(*results[i]);
  } catch (...) {
    // Recorded first, so that whoever sees a result fail also sees the next op fail.
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    for (const TensorRef& promise : job.promises) promise->Fail(error_);
  }
}

}  // namespace axletree
