// Letting other Python threads run during long calls.

#ifndef AXLETREE_BINDINGS_GIL_H_
#define AXLETREE_BINDINGS_GIL_H_

#include <nanobind/nanobind.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <span>
#include <thread>

namespace axletree::bindings {

// A generous guess at the work in a call: the product of all the lengths that go into it.
class Workload {
 public:
  void Include(std::span<const int64_t> lengths) {
    for (int64_t length : lengths) elements_ *= std::max<int64_t>(length, 1);
  }

  // For a call that may wait, or whose work is hidden.
  static Workload Unbounded() {
    Workload workload;
    workload.elements_ = std::numeric_limits<double>::infinity();
    return workload;
  }

  // Below this the work takes microseconds, whereas winning the GIL back can take milliseconds.
  bool is_trivial() const { return elements_ < 32768; }

 private:
  double elements_ = 1;
};

// Before Python 3.14, a thread that wants the GIL back during shutdown is unwound instead, which
// aborts the process at the first noexcept frame. This parks it, as 3.14 itself does. `call` must
// not throw.
void ParkingAtExit(auto call) {
  struct Parking {
    bool unwinding = true;
    ~Parking() {
      while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } parking;
  call();
  parking.unwinding = false;
}

PyThreadState* ReleaseGil();
void RetakeGil(PyThreadState* thread);

// Makes a call into the C interface, which never throws.
auto WithoutGil(Workload workload, auto call) {
  if (workload.is_trivial()) return call();
  PyThreadState* thread = ReleaseGil();
  const auto result = call();
  RetakeGil(thread);
  return result;
}

auto WithoutGil(auto call) { return WithoutGil(Workload::Unbounded(), call); }

// Holds the GIL in a callback, on any thread and whether or not that thread has it already.
class CallbackGil {
 public:
  CallbackGil();
  CallbackGil(const CallbackGil&) = delete;
  ~CallbackGil();

  // False once Python is shutting down. Nothing of it may then be touched.
  explicit operator bool() const { return kind_ != kRefused; }

 private:
  enum { kRefused, kRetaken, kEnsured } kind_ = kRefused;
  PyGILState_STATE state_ = {};
};

// Whether Python is exiting while a callback is under way. That one may never return.
bool HasStrandedCallback();

// For a thread that waits inside WithoutGil. Runs Python's signal handlers, and leaves the
// exception of one set. Once Python is exiting, every wait is to end.
bool IsInterrupted();

// OpenBLAS can hang if the process exits while a daemon thread is inside it, so Python waits.
void AwaitCallsAtExit();

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_GIL_H_
