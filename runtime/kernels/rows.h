// The one strided loop that broadcasting and copying run on.

#ifndef AXLETREE_KERNELS_ROWS_H_
#define AXLETREE_KERNELS_ROWS_H_

#include <cstdint>
#include <vector>

#include "runtime/base/function_ref.h"
#include "runtime/base/shape.h"

namespace axletree::kernels {

using Strides = std::vector<int64_t>;

// The strides, in elements, that read a dense array of shape `from` as if it had `rank` axes and
// were repeated along those it lacks or has of length 1.
Strides BroadcastStrides(ShapeView from, size_t rank);

// Elements that are next to each other in a dense array, and evenly spaced in two operands.
struct Row {
  int64_t length;
  int64_t a_stride;
  int64_t b_stride;

  // Where it starts.
  int64_t dense = 0;
  int64_t a = 0;
  int64_t b = 0;
};

// A shape, cut into rows. Axes that both operands cross evenly are merged, so rows are as long as
// they can be.
class Rows {
 public:
  Rows(ShapeView shape, ShapeView a_strides, ShapeView b_strides);
  Rows(ShapeView shape, ShapeView strides) : Rows(shape, strides, strides) {}

  // Visits the dense elements from `begin` to `end`, in order.
  void Visit(int64_t begin, int64_t end, FunctionRef<void(const Row&)> visit) const;

  // Visits all of them, in any order. `cost` is that of one element, as for ParallelFor.
  void VisitInParallel(double cost, FunctionRef<void(const Row&)> visit) const;

 private:
  std::vector<Row> axes_;  // Innermost first.
  int64_t size_;
};

// A dense array as [outer, length, inner] around one of its axes.
struct AroundAxis {
  AroundAxis(int64_t outer, int64_t length, int64_t inner)
      : outer(outer), length(length), inner(inner) {}
  AroundAxis(ShapeView shape, size_t axis)
      : outer(ElementCount(shape.first(axis))),
        length(shape[axis]),
        inner(ElementCount(shape.subspan(axis + 1))) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_ROWS_H_
