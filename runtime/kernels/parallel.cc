#include "runtime/kernels/parallel.h"

#include <cblas.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/base/system.h"

namespace axletree::kernels {
namespace {

// More ranges than threads even out a thread that starts late.
constexpr int64_t kRangesPerThread = 4;

// Kernels come in quick succession, and waking a thread can take longer than one of them.
constexpr std::chrono::microseconds kSpinTime(200);

// Returns the first value of `word` that is accepted.
int Await(const std::atomic<int>& word, auto accepts) {
  const auto until = std::chrono::steady_clock::now() + kSpinTime;
  int value = word;
  for (; !accepts(value); value = word) {
    std::chrono::steady_clock::now() < until ? std::this_thread::yield() : word.wait(value);
  }
  return value;
}

// Runs one job at a time. It is never destroyed, since kernels may be running at exit.
class Pool {
 public:
  // False if the pool is taken.
  bool TryRun(int tasks, FunctionRef<void(int)> task) {
    if (is_taken_.exchange(true)) return false;
    StartThreads();
    task_ = &task;
    unfinished_ = tasks;
    unclaimed_ = tasks;
    unclaimed_.notify_all();
    Work();
    Await(unfinished_, [](int count) { return count == 0; });
    const std::exception_ptr error = std::exchange(error_, nullptr);
    has_failed_ = false;
    is_taken_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  void StartThreads() {
    try {
      for (; threads_ < ThreadCount(); ++threads_) std::thread([this] { Serve(); }).detach();
    } catch (const std::system_error&) {
      threads_ = ThreadCount();  // Those that did start, or the caller alone, do the work.
    }
  }

  void Serve() {
    while (Await(unclaimed_, [](int count) { return count > 0; })) Work();
  }

  void Work() {
    for (int left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      try {
        (*task_)(left - 1);
      } catch (...) {
        if (!has_failed_.exchange(true)) error_ = std::current_exception();
      }
      if (--unfinished_ == 0) unfinished_.notify_all();
      left = unclaimed_;
    }
  }

  std::atomic<bool> is_taken_ = false;
  std::atomic<bool> has_failed_ = false;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  const FunctionRef<void(int)>* task_ = nullptr;
  std::exception_ptr error_;
  int threads_ = 1;
};

Pool& SharedPool() {
  static Pool* pool = [] {
    // The threads do not exist in a forked child.
    os::CallAroundFork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  return *pool;
}

}  // namespace

int ThreadCount() {
  static const int count = [] {
    const int chosen = scipy_openblas_get_num_threads();
    scipy_openblas_set_num_threads(1);
    return chosen;
  }();
  return count;
}

void ParallelFor(int64_t count, double cost, FunctionRef<void(int64_t, int64_t)> body) {
  if (count == 0) return;
  const double worthwhile = std::min<double>(count, count * cost / kLeastCostOfRange);
  if (worthwhile >= 2 && ThreadCount() > 1) {
    const int ranges = std::min<double>(worthwhile, ThreadCount() * kRangesPerThread);
    const auto start = [&](int64_t i) { return count / ranges * i + std::min(i, count % ranges); };
    if (SharedPool().TryRun(ranges, [&](int i) { body(start(i), start(i + 1)); })) return;
  }
  body(0, count);
}

}  // namespace axletree::kernels
