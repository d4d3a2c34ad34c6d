// Kernels that carry a running total along an axis, from its start or in reverse from its end.

#ifndef AXLETREE_KERNELS_SCAN_H_
#define AXLETREE_KERNELS_SCAN_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

void CumulativeSum(const Array& x, size_t axis, bool reverse, Array& out);

// If it is exclusive, each result leaves out the element at its own position.
void CumulativeProd(const Array& x, size_t axis, bool reverse, bool exclusive, Array& out);

// The first result is 0. Each later one is the one before it times its factor, plus its term.
void Recurrence(const Array& factors, const Array& terms, size_t axis, bool reverse, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_SCAN_H_
