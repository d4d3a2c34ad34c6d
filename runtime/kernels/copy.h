#ifndef AXLETREE_KERNELS_COPY_H_
#define AXLETREE_KERNELS_COPY_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// Fills `out` from memory that need not be aligned. `byte_strides` has an entry per axis of `out`.
void CopyStrided(const void* source, ShapeView byte_strides, Array& out);

// Fills `out` by repeating the dense elements at `source`, whose shape broadcasts to its own.
void CopyBroadcast(const void* source, ShapeView source_shape, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_COPY_H_
