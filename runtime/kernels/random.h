// Random numbers that are a function of a key: any int64 array.

#ifndef AXLETREE_KERNELS_RANDOM_H_
#define AXLETREE_KERNELS_RANDOM_H_

#include <cstdint>

#include "runtime/base/array.h"

namespace axletree::kernels {

void RandomUniform(const Array& key, Array& out);  // From 0 to just below 1.
void RandomNormal(const Array& key, Array& out);

// These give int64. `high` is above `low`, and is left out.
void RandomIntegers(const Array& key, int64_t low, int64_t high, Array& out);
void RandomPermutation(const Array& key, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_RANDOM_H_
