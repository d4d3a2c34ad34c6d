// Kernels that move elements without looking at them.

#ifndef AXLETREE_KERNELS_COPY_H_
#define AXLETREE_KERNELS_COPY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/base/array.h"

namespace axletree::kernels {

// Fills `out` from memory that need not be aligned. `byte_strides` has an entry per axis of `out`.
void CopyStrided(const void* source, ShapeView byte_strides, Array& out);

// Fills `out` by repeating the dense elements at `source`, whose shape broadcasts to its own.
void CopyBroadcast(const void* source, ShapeView source_shape, Array& out);

// Axis `i` of `out` is axis `order[i]` of `x`.
void Permute(const Array& x, std::span<const size_t> order, Array& out);

// Evenly spaced positions along one axis.
struct Range {
  int64_t start;
  int64_t step;
  int64_t count;
};

std::vector<Range> AllOf(ShapeView shape);

// Slice takes a range of each axis of `x`. Unslice puts `x` there, among zeros. Only the size of
// the part's shape matters.
void Slice(const Array& x, std::span<const Range> ranges, Array& out);
void Unslice(const Array& x, std::span<const Range> ranges, Array& out);

void Concatenate(std::span<const Array> parts, size_t axis, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_COPY_H_
