// Vectors in the GPU's memory.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

inline void Check(cudaError_t status) {
  if (status == cudaSuccess) return;
  const bool has_no_gpu = status == cudaErrorInsufficientDriver || status == cudaErrorNoDevice;
  const std::string needs = "this plugin needs an NVIDIA GPU with a driver for CUDA " +
                            std::to_string(CUDART_VERSION / 1000) + ": ";
  throw std::runtime_error((has_no_gpu ? needs : "CUDA: ") + cudaGetErrorString(status));
}

using DeviceVector = std::unique_ptr<float, cudaError_t (*)(void*)>;

inline DeviceVector ToDevice(const float* values, size_t size) {
  void* memory;
  Check(cudaMalloc(&memory, size * sizeof(float)));
  DeviceVector vector(static_cast<float*>(memory), cudaFree);
  Check(cudaMemcpy(memory, values, size * sizeof(float), cudaMemcpyHostToDevice));
  return vector;
}
