#ifndef AXLETREE_KERNELS_FOURIER_H_
#define AXLETREE_KERNELS_FOURIER_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// The discrete Fourier transform of complex numbers along an axis. Neither direction is scaled.
void Fourier(const Array& x, size_t axis, bool inverse, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_FOURIER_H_
