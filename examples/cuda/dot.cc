#include <cublas_v2.h>

#include "binding.h"
#include "device.h"

namespace {

void Check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

float Dot(const float* x, const float* y, size_t size) {
  const DeviceVector first = ToDevice(x, size), second = ToDevice(y, size);
  cublasHandle_t handle;
  Check(cublasCreate(&handle));
  float result;
  const auto status = cublasSdot_64(handle, size, first.get(), 1, second.get(), 1, &result);
  cublasDestroy(handle);
  Check(status);
  return result;
}

PyMethodDef methods[] = {{"dot", BindDot<Dot>, METH_VARARGS}, {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_dot", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__dot() { return PyModuleDef_Init(&module); }
