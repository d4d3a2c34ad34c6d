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
void Divide(const Array& x, const Array& y, Array& out);
void FloorDivide(const Array& x, const Array& y, Array& out);
void Remainder(const Array& x, const Array& y, Array& out);
void Pow(const Array& x, const Array& y, Array& out);
void Maximum(const Array& x, const Array& y, Array& out);
void Minimum(const Array& x, const Array& y, Array& out);

void Negative(const Array& x, Array& out);
void Abs(const Array& x, Array& out);
void Sign(const Array& x, Array& out);
void Relu(const Array& x, Array& out);
void Cast(const Array& x, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_ELEMENTWISE_H_
