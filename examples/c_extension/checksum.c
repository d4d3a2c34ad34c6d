#include <Python.h>

static PyObject* fletcher16(PyObject* module, PyObject* data) {
  Py_buffer view;
  if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) return NULL;
  long low = 0, high = 0;
  for (Py_ssize_t i = 0; i < view.len; ++i) {
    low = (low + ((const unsigned char*)view.buf)[i]) % 255;
    high = (high + low) % 255;
  }
  PyBuffer_Release(&view);
  return PyLong_FromLong(high << 8 | low);
}

static PyMethodDef methods[] = {
    {"fletcher16", fletcher16, METH_O, "Returns the Fletcher-16 checksum of some bytes."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "checksum", NULL, 0, methods};

PyMODINIT_FUNC PyInit_checksum(void) { return PyModuleDef_Init(&definition); }
