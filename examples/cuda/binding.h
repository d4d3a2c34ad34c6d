// Turns C++ functions on vectors into Python functions on buffers of floats.
#pragma once

#include <Python.h>

#include <cstring>
#include <stdexcept>

class Floats {
 public:
  Floats(PyObject* object, int flags) {
    if (PyObject_GetBuffer(object, &view_, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
      throw std::invalid_argument("a vector must be a contiguous buffer, and writable if changed");
    }
    if (std::strcmp(view_.format, "f") != 0) {
      PyBuffer_Release(&view_);
      throw std::invalid_argument("a vector must hold 32-bit floats");
    }
  }
  Floats(const Floats&) = delete;
  ~Floats() { PyBuffer_Release(&view_); }

  float* data() const { return static_cast<float*>(view_.buf); }
  size_t size() const { return view_.len / sizeof(float); }

 private:
  Py_buffer view_;
};

// Calls `body` with both vectors, and raises what it throws as a Python exception.
template <class Body>
PyObject* WithVectors(PyObject* x, PyObject* y, int y_flags, Body body) {
  try {
    const Floats first(x, 0), second(y, y_flags);
    if (first.size() != second.size()) throw std::invalid_argument("the lengths differ");
    return body(first.data(), second.data(), first.size());
  } catch (const std::invalid_argument& error) {
    return PyErr_Format(PyExc_ValueError, "%s", error.what());
  } catch (const std::exception& error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

template <void (*Axpy)(float, const float*, float*, size_t)>
PyObject* BindAxpy(PyObject*, PyObject* arguments) {
  float a;
  PyObject *x, *y;
  if (!PyArg_ParseTuple(arguments, "fOO", &a, &x, &y)) return nullptr;
  return WithVectors(x, y, PyBUF_WRITABLE, [a](const float* from, float* to, size_t size) {
    Axpy(a, from, to, size);
    return Py_NewRef(Py_None);
  });
}

template <float (*Dot)(const float*, const float*, size_t)>
PyObject* BindDot(PyObject*, PyObject* arguments) {
  PyObject *x, *y;
  if (!PyArg_ParseTuple(arguments, "OO", &x, &y)) return nullptr;
  return WithVectors(x, y, 0, [](const float* first, const float* second, size_t size) {
    return PyFloat_FromDouble(Dot(first, second, size));
  });
}
