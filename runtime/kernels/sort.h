// Kernels that order real numbers. NaN counts as greater than all others.

#ifndef AXLETREE_KERNELS_SORT_H_
#define AXLETREE_KERNELS_SORT_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// Equal elements keep their order, in either direction.
void ArgSort(const Array& x, size_t axis, bool descending, Array& out);

// For each of `values`, the first position in the sorted vector where it fits, or with `right` the
// last.
void SearchSorted(const Array& sorted, const Array& values, bool right, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_SORT_H_
