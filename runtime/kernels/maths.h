// Functions of one floating-point number.

#ifndef AXLETREE_KERNELS_MATHS_H_
#define AXLETREE_KERNELS_MATHS_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// These use the processor's vectors.
void Exp(const Array& x, Array& out);
void Log(const Array& x, Array& out);
void Sqrt(const Array& x, Array& out);
void Tanh(const Array& x, Array& out);
void Erf(const Array& x, Array& out);
void Sigmoid(const Array& x, Array& out);
void Gelu(const Array& x, Array& out);

// For those that models spend no time in: calls a function of the C library on each element.
void MapScalar(double (*function)(double), const Array& x, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_MATHS_H_
