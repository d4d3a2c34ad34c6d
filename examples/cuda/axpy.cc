#include "binding.h"
#include "device.h"
#include "kernel.h"

namespace {

void Axpy(float a, const float* x, float* y, size_t size) {
  const DeviceVector from = ToDevice(x, size), to = ToDevice(y, size);
  LaunchAxpy(a, from.get(), to.get(), size);
  Check(cudaGetLastError());
  Check(cudaMemcpy(y, to.get(), size * sizeof(float), cudaMemcpyDeviceToHost));
}

PyMethodDef methods[] = {{"axpy", BindAxpy<Axpy>, METH_VARARGS}, {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_axpy", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__axpy() { return PyModuleDef_Init(&module); }
