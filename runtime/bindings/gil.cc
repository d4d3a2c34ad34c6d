#include "runtime/bindings/gil.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>

namespace axletree::bindings {
namespace {

std::atomic<int> calls_in_progress = 0;
std::atomic<int> callbacks_in_progress = 0;
std::atomic<bool> is_exiting = false;
std::atomic<bool> refuses_callbacks = false;
thread_local PyThreadState* released_thread = nullptr;

}  // namespace

PyThreadState* ReleaseGil() {
  ++calls_in_progress;
  return released_thread = PyEval_SaveThread();
}

void RetakeGil(PyThreadState* thread) {
  released_thread = nullptr;
  --calls_in_progress;
  ParkingAtExit([&] { PyEval_RestoreThread(thread); });
}

CallbackGil::CallbackGil() {
  ++callbacks_in_progress;
  if (refuses_callbacks) return;
  if (released_thread != nullptr) {
    kind_ = kRetaken;
    RetakeGil(released_thread);
  } else {
    kind_ = kEnsured;
    ParkingAtExit([&] { state_ = PyGILState_Ensure(); });
  }
}

CallbackGil::~CallbackGil() {
  if (kind_ == kRetaken) ReleaseGil();
  if (kind_ == kEnsured) ParkingAtExit([&] { PyGILState_Release(state_); });
  --callbacks_in_progress;
}

bool HasStrandedCallback() { return refuses_callbacks && callbacks_in_progress > 0; }

bool IsInterrupted() {
  if (is_exiting || released_thread == nullptr) return is_exiting;
  RetakeGil(released_thread);
  const bool has_raised = PyErr_CheckSignals() != 0;
  ReleaseGil();
  return has_raised;
}

void AwaitCallsAtExit() {
  nanobind::module_::import_("atexit").attr("register")(
      nanobind::cpp_function([] { refuses_callbacks = true; }));
  Py_AtExit([] {
    is_exiting = true;
    while (calls_in_progress > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
#ifndef _WIN32
  // The threads that were in a call do not exist in a forked child.
  pthread_atfork(nullptr, nullptr, [] { calls_in_progress = 0; });
#endif
}

}  // namespace axletree::bindings
