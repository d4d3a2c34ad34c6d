#include "runtime/bindings/status.h"

namespace axletree::bindings {
namespace {

// The package above defines the classes. This reference is never dropped, because static
// destructors run after the interpreter is gone.
nb::handle error_type_of;

}  // namespace

nb::str Text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

const char* Chars(nb::handle text) {
  Py_ssize_t size = 0;
  const char* chars = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (chars == nullptr) throw nb::python_error();
  if (std::string_view(chars, size).find('\0') != std::string_view::npos) {
    Raise(AX_INVALID_ARGUMENT, "a name or other text holds a null character");
  }
  return chars;
}

void Raise(ax_code code, const char* message) {
  // One that is set already comes from a signal handler, and is why the call failed.
  if (PyErr_Occurred() == nullptr) PyErr_SetObject(error_type_of(code).ptr(), Text(message).ptr());
  throw nb::python_error();
}

void Raise(ax_status* status) {
  const Owned<ax_status, ax_status_delete> owned(status);
  Raise(ax_status_code(status), ax_status_message(status));
}

void BindStatus(nb::module_& module) {
  module.def("set_error_types", [](nb::callable lookup) { error_type_of = lookup.release(); });
}

}  // namespace axletree::bindings
