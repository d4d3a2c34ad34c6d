// The module `ext`, or NAME if that is defined, whose value() calls the C function `value`.
#include <Python.h>

#ifndef NAME
#define NAME ext
#endif
#define JOIN(left, right) left##right
#define INITIALIZER(name) JOIN(PyInit_, name)

int value(void);

static PyObject* call(PyObject* module, PyObject* unused) { return PyLong_FromLong(value()); }

static PyMethodDef methods[] = {{"value", call, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "module", NULL, 0, methods};

PyMODINIT_FUNC INITIALIZER(NAME)(void) { return PyModuleDef_Init(&definition); }
