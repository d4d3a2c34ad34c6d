#include <pybind11/pybind11.h>

#include "polygon.h"

namespace py = pybind11;

PYBIND11_MODULE(_core, module) {
  py::class_<Polygon>(module, "Polygon")
      .def(py::init<>())
      .def("add", &Polygon::Add, py::arg("x"), py::arg("y"), "Appends a corner.")
      .def("area", &Polygon::Area);
}
