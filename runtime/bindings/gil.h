#ifndef AXLETREE_BINDINGS_GIL_H_
#define AXLETREE_BINDINGS_GIL_H_

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace axletree::bindings {

// A generous guess at the work in a call: the product of all the lengths that go into it.
class Workload {
 public:
  void Include(std::span<const int64_t> lengths) {
    for (int64_t length : lengths) elements_ *= std::max<int64_t>(length, 1);
  }

  // Below this the work takes microseconds, whereas winning the GIL back can take milliseconds.
  bool is_trivial() const { return elements_ < 32768; }

 private:
  double elements_ = 1;
};

// Before Python 3.14, a daemon thread that wants the GIL back during shutdown is unwound instead,
// which aborts the process at the first noexcept frame. It is parked here, as 3.14 itself does.
[[gnu::noinline]] inline void RetakeGil(PyThreadState* thread) {
  struct Parking {
    bool unwinding = true;
    ~Parking() {
      while (unwinding) pause();
    }
  } parking;
  PyEval_RestoreThread(thread);
  parking.unwinding = false;
}

// Makes a call into the C interface, which never throws, and lets other threads run meanwhile.
auto WithoutGil(Workload workload, auto call) {
  if (workload.is_trivial()) return call();
  PyThreadState* thread = PyEval_SaveThread();
  const auto result = call();
  RetakeGil(thread);
  return result;
}

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_GIL_H_
