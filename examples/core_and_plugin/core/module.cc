#include <Python.h>

#include "core/registry.h"

namespace {

PyObject* Metres(PyObject* /*module*/, PyObject* name) {
  const char* text = PyUnicode_AsUTF8AndSize(name, nullptr);
  if (!text) return nullptr;
  if (const double metres = MetresIn(text)) return PyFloat_FromDouble(metres);
  return PyErr_Format(PyExc_LookupError, "unknown unit %R", name);
}

PyMethodDef methods[] = {{"metres", Metres, METH_O, "Returns the length of a unit."}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "units._core", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&definition); }
