// Kernels of neural networks. Each works along the last axis of floating-point input.

#ifndef AXLETREE_KERNELS_NN_H_
#define AXLETREE_KERNELS_NN_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

void Softmax(const Array& x, Array& out);
void LogSoftmax(const Array& x, Array& out);
void LayerNorm(const Array& x, const Array& scale, const Array& bias, double epsilon, Array& out);

// There is a label, and an element of `out`, for each row.
void CrossEntropy(const Array& logits, const Array& labels, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_NN_H_
