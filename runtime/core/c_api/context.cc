#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

ax_status* ax_context_options_new(ax_context_options** options) {
  return Guard([&] {
    ax_context_options*& result = Result(options, "options");
    result = new ax_context_options;
  });
}

void ax_context_options_delete(ax_context_options* options) { delete options; }

ax_status* ax_context_options_set_async(ax_context_options* options, bool asynchronous) {
  return Guard([&] { NonNull(options, "options")->asynchronous = asynchronous; });
}

ax_status* ax_context_new(const ax_context_options* options, ax_context** context) {
  return Guard([&] {
    ax_context*& result = Result(context, "context");
    result = new ax_context(options == nullptr ? ax_context_options{} : *options);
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
