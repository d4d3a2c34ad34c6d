#ifndef AXLETREE_KERNELS_REDUCE_H_
#define AXLETREE_KERNELS_REDUCE_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

// `kept` is the shape of `x` with length 1 on each reduced axis. `out` has as many elements.
void Sum(const Array& x, ShapeView kept, Array& out);
void Prod(const Array& x, ShapeView kept, Array& out);
void Mean(const Array& x, ShapeView kept, Array& out);
void Max(const Array& x, ShapeView kept, Array& out);
void Min(const Array& x, ShapeView kept, Array& out);
void WideSum(const Array& x, ShapeView kept, Array& out);  // From bools or integers to int64.
void Any(const Array& x, ShapeView kept, Array& out);
void All(const Array& x, ShapeView kept, Array& out);

// The first position of the greatest or least element, or of a NaN, along an axis that has one.
void ArgMax(const Array& x, size_t axis, Array& out);
void ArgMin(const Array& x, size_t axis, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_REDUCE_H_
