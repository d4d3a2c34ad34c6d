#include "runtime/kernels/loops.h"

namespace axletree::kernels {

void VisitBroadcast(const Array& x, const Array& y, const Array& out, double cost,
                    FunctionRef<void(const Row&)> visit) {
  // An input needs no strides if it has an element for each of the output's, or only one.
  const auto is_flat = [&](const Array& in) { return in.size() == out.size() || in.size() == 1; };
  if (is_flat(x) && is_flat(y)) {
    const int64_t a = x.size() > 1, b = y.size() > 1;
    return ParallelFor(out.size(), cost, [&](int64_t begin, int64_t end) {
      visit({end - begin, a, b, begin, a * begin, b * begin});
    });
  }
  const size_t rank = out.shape().size();
  Rows(out.shape(), BroadcastStrides(x.shape(), rank), BroadcastStrides(y.shape(), rank))
      .VisitInParallel(cost, visit);
}

}  // namespace axletree::kernels
