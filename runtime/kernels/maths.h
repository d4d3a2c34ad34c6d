// Functions of floating-point numbers.

#ifndef AXLETREE_KERNELS_MATHS_H_
#define AXLETREE_KERNELS_MATHS_H_

#include "runtime/base/array.h"
#include "runtime/kernels/vector_math.h"

namespace axletree::kernels {

// All but `kErf`, `kSigmoid`, `kGelu`, `kFloor`, `kCeil` and `kTrunc` also take complex numbers.
void MapFunction(RealFunction function, const Array& x, Array& out);

// The inputs are real, have one type, and broadcast to the shape of `out`.
void Atan2(const Array& x, const Array& y, Array& out);
void RealPow(const Array& x, const Array& y, Array& out);
void Hypot(const Array& x, const Array& y, Array& out);
void LogAddExp(const Array& x, const Array& y, Array& out);
void CopySign(const Array& x, const Array& y, Array& out);
void NextAfter(const Array& x, const Array& y, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_MATHS_H_
