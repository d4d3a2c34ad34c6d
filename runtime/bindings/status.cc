#include "runtime/bindings/status.h"

#include <memory>

namespace axletree::bindings {
namespace {

// The package above defines the classes. This reference is never dropped, because static
// destructors run after the interpreter is gone.
nb::handle error_type_of;

}  // namespace

void Raise(ax_code code, const char* message) {
  const nb::object type = error_type_of(code);
  PyErr_SetString(type.ptr(), message);
  throw nb::python_error();
}

void Raise(ax_status* status) {
  const std::unique_ptr<ax_status, decltype(&ax_status_delete)> owned(status, ax_status_delete);
  Raise(ax_status_code(status), ax_status_message(status));
}

void BindStatus(nb::module_& module) {
  module.def("set_error_types", [](nb::callable lookup) { error_type_of = lookup.release(); });
}

}  // namespace axletree::bindings
