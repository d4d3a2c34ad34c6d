// The one strided loop that broadcasting, reducing and gathering all run on.

#ifndef AXLETREE_KERNELS_ROWS_H_
#define AXLETREE_KERNELS_ROWS_H_

#include <cstdint>
#include <vector>

#include "runtime/base/shape.h"

namespace axletree::kernels {

using Strides = std::vector<int64_t>;

// The strides, in elements, that read a dense array of shape `from` as if it had `rank` axes and
// were repeated along those it lacks or has of length 1.
Strides BroadcastStrides(ShapeView from, size_t rank);

// Walks a shape in row-major order, a row at a time, and tracks the position in two strided
// operands. Axes that both operands cross evenly are merged, so rows are as long as they can be.
class Rows {
 public:
  struct Axis {
    int64_t length;
    int64_t a_stride;
    int64_t b_stride;
  };

  Rows(ShapeView shape, ShapeView a_strides, ShapeView b_strides);
  Rows(ShapeView shape, ShapeView strides) : Rows(shape, strides, strides) {}

  bool done() const { return dense_ == size_; }
  void Next();

  // The same for every row.
  const Axis& row() const { return row_; }

  // Where the current row starts: in a dense array of the shape, and in the two operands.
  int64_t dense() const { return dense_; }
  int64_t a() const { return a_; }
  int64_t b() const { return b_; }

 private:
  Axis row_ = {1, 0, 0};
  std::vector<Axis> outer_;  // Innermost first.
  std::vector<int64_t> index_;
  int64_t size_;
  int64_t dense_ = 0;
  int64_t a_ = 0;
  int64_t b_ = 0;
};

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_ROWS_H_
