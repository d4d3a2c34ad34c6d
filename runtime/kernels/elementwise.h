// Like every kernel, these trust their op to have checked types and shapes. `out` comes with its
// type and shape, and the kernel allocates it.

#ifndef AXLETREE_KERNELS_ELEMENTWISE_H_
#define AXLETREE_KERNELS_ELEMENTWISE_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// The inputs have one type and broadcast to the shape of `out`.
void Add(const Array& x, const Array& y, Array& out);
void Subtract(const Array& x, const Array& y, Array& out);
void Multiply(const Array& x, const Array& y, Array& out);
// The product, but zero wherever `gradient` is, even if `slope` is infinite or NaN.
void Chain(const Array& gradient, const Array& slope, Array& out);
void Divide(const Array& x, const Array& y, Array& out);
void FloorDivide(const Array& x, const Array& y, Array& out);
void Remainder(const Array& x, const Array& y, Array& out);
void Pow(const Array& x, const Array& y, Array& out);
void Maximum(const Array& x, const Array& y, Array& out);
void Minimum(const Array& x, const Array& y, Array& out);

// These are for integers. A shift by the width or more, or by less than zero, shifts all bits out.
void BitwiseAnd(const Array& x, const Array& y, Array& out);
void BitwiseOr(const Array& x, const Array& y, Array& out);
void BitwiseXor(const Array& x, const Array& y, Array& out);
void ShiftLeft(const Array& x, const Array& y, Array& out);
void ShiftRight(const Array& x, const Array& y, Array& out);
void BitwiseInvert(const Array& x, Array& out);

void Negative(const Array& x, Array& out);
void Abs(const Array& x, Array& out);
void Sign(const Array& x, Array& out);
void Clip(const Array& x, double low, double high, Array& out);  // It is for floats.
void Relu(const Array& x, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_ELEMENTWISE_H_
