// Converting elements from one type to another.

#ifndef AXLETREE_KERNELS_CAST_H_
#define AXLETREE_KERNELS_CAST_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// A complex number gives its real part, and a float that becomes an integer saturates.
void Cast(const Array& x, Array& out);

// These give `x` itself if it already has the type.
Array AsType(const Array& x, DType dtype);
inline Array Widened(const Array& x) { return AsType(x, WidenedType(x.dtype())); }

void Conj(const Array& x, Array& out);
void Imag(const Array& x, Array& out);

// The parts broadcast to the shape of `out`.
void MakeComplex(const Array& real, const Array& imag, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_CAST_H_
