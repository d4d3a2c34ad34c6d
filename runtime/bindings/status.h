// Statuses as Python exceptions.

#ifndef AXLETREE_BINDINGS_STATUS_H_
#define AXLETREE_BINDINGS_STATUS_H_

#include <nanobind/nanobind.h>

#include "axletree/status.h"

namespace axletree::bindings {

namespace nb = nanobind;

[[noreturn]] void Raise(ax_code code, const char* message);
[[noreturn]] void Raise(ax_status* status);

// Takes ownership of the status.
inline void Check(ax_status* status) {
  if (status != nullptr) Raise(status);
}

void BindStatus(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_STATUS_H_
