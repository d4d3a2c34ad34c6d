#include <Python.h>

namespace {

PyObject* Add(PyObject* /*module*/, PyObject* arguments) {
  int left, right;
  if (!PyArg_ParseTuple(arguments, "ii", &left, &right)) return nullptr;
  return PyLong_FromLongLong(static_cast<long long>(left) + right);
}

PyMethodDef methods[] = {
    {"add", Add, METH_VARARGS, "Adds two 32-bit integers."},
    {},
};

PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo._core", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&module); }
