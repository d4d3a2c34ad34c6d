// Kernels that are steered by integer indices. One that is out of range is an error.

#ifndef AXLETREE_KERNELS_GATHER_H_
#define AXLETREE_KERNELS_GATHER_H_

#include <cstdint>
#include <vector>

#include "runtime/base/array.h"

namespace axletree::kernels {

// Take gives the slices of `x` along an axis. ScatterAdd adds those of `x` to their places in
// zeros. A negative index counts from the end.
void Take(const Array& x, const Array& indices, size_t axis, Array& out);
void ScatterAdd(const Array& x, const Array& indices, size_t axis, Array& out);

// `out` is the vector `x`, with each of `values` at its index. Of equal indices, the last counts.
void Put(const Array& x, const Array& indices, const Array& values, Array& out);

// Replaces `out` with a vector of the positions at which the flattened bools are true.
void FindTrue(const Array& x, Array& out);

// Refuses a label that is not from 0 to `classes` - 1.
std::vector<int64_t> CheckedLabels(const Array& labels, int64_t classes);

// `out` has a row for each label.
void OneHot(const Array& labels, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_GATHER_H_
