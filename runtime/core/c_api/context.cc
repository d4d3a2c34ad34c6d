#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

ax_status* ax_context_options_new(ax_context_options** options) {
  return Produce(options, "options", [] { return new ax_context_options; });
}

void ax_context_options_delete(ax_context_options* options) { delete options; }

ax_status* ax_context_options_set_async(ax_context_options* options, bool asynchronous) {
  return Guard([&] { NonNull(options, "options")->asynchronous = asynchronous; });
}

ax_status* ax_context_options_set_cpu_devices(ax_context_options* options, int64_t count) {
  return Guard([&] {
    if (count < 1 || count > kMostCpuDevices) {
      throw InvalidArgument("a context has 1 to ", kMostCpuDevices, " CPU devices, not ", count);
    }
    NonNull(options, "options")->cpu_devices = count;
  });
}

ax_status* ax_context_options_set_interrupt_check(ax_context_options* options,
                                                  bool (*is_interrupted)()) {
  return Guard([&] { NonNull(options, "options")->is_interrupted = is_interrupted; });
}

ax_status* ax_context_new(const ax_context_options* options, ax_context** context) {
  return Produce(context, "context", [&] {
    return new ax_context(options == nullptr ? ax_context_options{} : *options);
  });
}

ax_status* ax_context_delete(ax_context* context) {
  return Guard([&] {
    if (context != nullptr) context->PrepareToDelete();
    delete context;
  });
}

ax_status* ax_context_wait(ax_context* context) {
  return Guard([&] { NonNull(context, "context")->Wait(); });
}

ax_status* ax_context_clear_error(ax_context* context) {
  return Guard([&] { NonNull(context, "context")->ClearError(); });
}
