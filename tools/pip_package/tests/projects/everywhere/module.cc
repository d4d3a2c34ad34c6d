#include <Python.h>

#include <thread>

#include "engine.h"

#define JOIN(first, second) first##second
#define INIT(name) JOIN(PyInit_, name)

namespace {

PyObject* Caught(PyObject*, PyObject*) {
  try {
    engine::Fail("thrown in the library");
  } catch (const engine::Failure& failure) {
    return PyUnicode_FromString(failure.what());
  }
  Py_RETURN_NONE;
}

PyObject* CodesAgree(PyObject*, PyObject*) {
  return PyBool_FromLong(engine::Denied() == std::make_error_code(std::errc::permission_denied));
}

PyObject* InFlight(PyObject*, PyObject*) {
  return Py_BuildValue("ii", std::uncaught_exceptions(), engine::ExceptionsInFlight());
}

PyObject* Count(PyObject*, PyObject*) {
  int count = 0;
  std::thread([&count] { count = engine::Count(); }).join();
  return PyLong_FromLong(count);
}

PyObject* Crash(PyObject*, PyObject*) {
  engine::Crash();
  Py_RETURN_NONE;
}

PyMethodDef methods[] = {
    {"caught", Caught, METH_NOARGS, nullptr},
    {"codes_agree", CodesAgree, METH_NOARGS, nullptr},
    {"in_flight", InFlight, METH_NOARGS, nullptr},
    {"count", Count, METH_NOARGS, nullptr},
    {"crash", Crash, METH_NOARGS, nullptr},
    {},
};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "module", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC INIT(MODULE)() { return PyModuleDef_Init(&definition); }
