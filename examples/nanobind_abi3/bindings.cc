#include <nanobind/nanobind.h>

namespace nb = nanobind;

namespace {

struct Mean {
  void Add(double sample) { value += (sample - value) / ++count; }

  double value = 0;
  long count = 0;
};

}  // namespace

NB_MODULE(_core, module) {
  nb::class_<Mean>(module, "Mean")
      .def(nb::init<>())
      .def("add", &Mean::Add, nb::arg("sample"))
      .def_ro("value", &Mean::value);
}
