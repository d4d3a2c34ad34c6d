#include "runtime/bindings/status.h"

namespace axletree::bindings {
namespace {

// The package above defines the classes. These references are never dropped, because static
// destructors run after the interpreter is gone.
nb::handle to_exception, to_status;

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
  if (PyErr_Occurred() == nullptr) {
    const nb::object exception = to_exception(code, Text(message));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
  throw nb::python_error();
}

void Raise(ax_status* status) {
  const Owned<ax_status, ax_status_delete> owned(status);
  Raise(ax_status_code(status), ax_status_message(status));
}

nb::object CallMethod(nb::handle object, const char* name, nb::handle argument) {
  const nb::str method(name);
  PyObject* result = nullptr;
  ParkingAtExit([&] {
    result = PyObject_CallMethodObjArgs(object.ptr(), method.ptr(), argument.ptr(), nullptr);
  });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

ax_status* CaughtStatus() {
  try {
    try {
      throw;
    } catch (const nb::python_error& error) {
      const nb::object status = CallMethod(to_status, "__call__", error.value());
      return ax_status_new(nb::cast<ax_code>(status[0]), Chars(status[1]));
    }
  } catch (const std::exception& error) {
    return ax_status_new(AX_INTERNAL, error.what());
  }
}

void ReleaseObject(void* object) {
  if (const CallbackGil gil; gil) ParkingAtExit([&] { Py_DecRef(ObjectOf(object).ptr()); });
}

void BindStatus(nb::module_& module) {
  module.def("set_error_translation", [](nb::callable from_status, nb::callable from_exception) {
    to_exception = from_status.release();
    to_status = from_exception.release();
  });
}

}  // namespace axletree::bindings
