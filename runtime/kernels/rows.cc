#include "runtime/kernels/rows.h"

#include <algorithm>

#include "axletree/tensor.h"
#include "runtime/kernels/parallel.h"

namespace axletree::kernels {
namespace {

bool Continues(const Row& inner, const Row& outer) {
  return outer.a_stride == inner.a_stride * inner.length &&
         outer.b_stride == inner.b_stride * inner.length;
}

}  // namespace

Strides BroadcastStrides(ShapeView from, size_t rank) {
  Strides strides(rank, 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t length = from[from.size() - back];
    if (length != 1) strides[rank - back] = stride;
    stride *= length;
  }
  return strides;
}

Rows::Rows(ShapeView shape, ShapeView a_strides, ShapeView b_strides) : size_(ElementCount(shape)) {
  for (size_t i = shape.size(); size_ > 0 && i-- > 0;) {
    if (shape[i] == 1) continue;
    const Row axis = {shape[i], a_strides[i], b_strides[i]};
    if (!axes_.empty() && Continues(axes_.back(), axis)) {
      axes_.back().length *= axis.length;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({1, 0, 0});
}

void Rows::Visit(int64_t begin, int64_t end, FunctionRef<void(const Row&)> visit) const {
  if (begin == end) return;
  Row row = axes_.front();
  int64_t index[AX_MAX_RANK] = {};
  const auto move_to = [&](size_t axis, int64_t position) {
    row.a += (position - index[axis]) * axes_[axis].a_stride;
    row.b += (position - index[axis]) * axes_[axis].b_stride;
    index[axis] = position;
  };
  for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].length) {
    move_to(axis, rest % axes_[axis].length);
  }
  for (row.dense = begin; row.dense < end; row.dense += row.length) {
    row.length = std::min(axes_.front().length - index[0], end - row.dense);
    visit(row);
    move_to(0, 0);
    for (size_t axis = 1; axis < axes_.size(); ++axis) {
      move_to(axis, index[axis] + 1 == axes_[axis].length ? 0 : index[axis] + 1);
      if (index[axis] != 0) break;
    }
  }
}

void Rows::VisitInParallel(double cost, FunctionRef<void(const Row&)> visit) const {
  ParallelFor(size_, cost, [&](int64_t begin, int64_t end) { Visit(begin, end, visit); });
}

}  // namespace axletree::kernels
