#include <numeric>

#include "binding.h"

namespace {

void Axpy(float a, const float* x, float* y, size_t size) {
  for (size_t i = 0; i < size; ++i) y[i] += a * x[i];
}

float Dot(const float* x, const float* y, size_t size) {
  return std::inner_product(x, x + size, y, 0.0f);
}

PyMethodDef methods[] = {
    {"axpy", BindAxpy<Axpy>, METH_VARARGS}, {"dot", BindDot<Dot>, METH_VARARGS}, {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModuleDef_Init(&module); }
