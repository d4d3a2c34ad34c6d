#include "runtime/kernels/rows.h"

namespace axletree::kernels {
namespace {

bool Continues(const Rows::Axis& inner, const Rows::Axis& outer) {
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
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    const Axis axis = {shape[i], a_strides[i], b_strides[i]};
    Axis& inner = outer_.empty() ? row_ : outer_.back();
    if (inner.length == 1) {
      inner = axis;
    } else if (Continues(inner, axis)) {
      inner.length *= axis.length;
    } else {
      outer_.push_back(axis);
    }
  }
  index_.resize(outer_.size());
}

void Rows::Next() {
  dense_ += row_.length;
  for (size_t i = 0; i < outer_.size(); ++i) {
    const Axis& axis = outer_[i];
    const bool wraps = index_[i] + 1 == axis.length;
    const int64_t steps = wraps ? -index_[i] : 1;
    index_[i] += steps;
    a_ += steps * axis.a_stride;
    b_ += steps * axis.b_stride;
    if (!wraps) return;
  }
}

}  // namespace axletree::kernels
