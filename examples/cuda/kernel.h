#pragma once

#include <cstddef>

// Starts adding a * x to y. Both are in the GPU's memory.
void LaunchAxpy(float a, const float* x, float* y, size_t size);
