#include "kernel.h"

namespace {

constexpr size_t kThreads = 256;

__global__ void AxpyKernel(float a, const float* x, float* y, size_t size) {
  const size_t i = blockIdx.x * kThreads + threadIdx.x;
  if (i < size) y[i] += a * x[i];
}

}  // namespace

void LaunchAxpy(float a, const float* x, float* y, size_t size) {
  AxpyKernel<<<size / kThreads + 1, kThreads>>>(a, x, y, size);
}
