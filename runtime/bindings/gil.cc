#include "runtime/bindings/gil.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace axletree::bindings {
namespace {

std::atomic<int> calls_in_progress = 0;

}  // namespace

PyThreadState* ReleaseGil() {
  ++calls_in_progress;
  return PyEval_SaveThread();
}

// Before Python 3.14, a daemon thread that wants the GIL back during shutdown is unwound instead,
// which aborts the process at the first noexcept frame. It is parked here, as 3.14 itself does.
void RetakeGil(PyThreadState* thread) {
  struct Parking {
    bool unwinding = true;
    ~Parking() {
      while (unwinding) pause();
    }
  } parking;
  --calls_in_progress;
  PyEval_RestoreThread(thread);
  parking.unwinding = false;
}

void AwaitCallsAtExit() {
  Py_AtExit([] {
    while (calls_in_progress > 0) usleep(1000);
  });
  // The threads that were in a call do not exist in a forked child.
  pthread_atfork(nullptr, nullptr, [] { calls_in_progress = 0; });
}

}  // namespace axletree::bindings
