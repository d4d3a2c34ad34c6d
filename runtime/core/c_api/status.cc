#include <string>

#include "runtime/core/c_api/boundary.h"

struct ax_status {
  ax_code code;
  std::string message;
};

namespace {

// Stands in for a status that there is no memory to make.
ax_status out_of_memory = {AX_RESOURCE_EXHAUSTED, "out of memory"};

}  // namespace

ax_status* axletree::c_api::CurrentStatus() noexcept {
  try {
    const Error error = CurrentError();
    return ax_status_new(error.code(), error.what());
  } catch (...) {
    return &out_of_memory;
  }
}

int32_t ax_abi_version() { return AX_ABI_VERSION; }

ax_status* ax_status_new(ax_code code, const char* message) {
  if (code == AX_OK) return nullptr;
  try {
    return new ax_status{code, message == nullptr ? "" : message};
  } catch (...) {
    return &out_of_memory;
  }
}

void ax_status_delete(ax_status* status) {
  if (status != &out_of_memory) delete status;
}

ax_code ax_status_code(const ax_status* status) { return status == nullptr ? AX_OK : status->code; }

const char* ax_status_message(const ax_status* status) {
  return status == nullptr ? "" : status->message.c_str();
}
