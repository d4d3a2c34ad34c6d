#include <Python.h>

#include "core/registry.h"

namespace {

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "units_imperial"};

}  // namespace

PyMODINIT_FUNC PyInit_units_imperial() {
  DefineUnit("foot", 0.3048);
  DefineUnit("mile", 1609.344);
  return PyModuleDef_Init(&definition);
}
