#include "runtime/kernels/reduce.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>

#include "runtime/kernels/rows.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

// A float32 total stops growing after 2^24 ones, so floats are accumulated as doubles.
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;

constexpr int64_t kLanes = 8;
constexpr int64_t kBlock = 128 * kLanes;

// Independent lanes let the compiler vectorise without reordering floating-point operations.
template <class T, class Total>
Total FoldBlock(const T* x, int64_t length, Total identity, auto combine) {
  std::array<Total, kLanes> lanes;
  lanes.fill(identity);
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
#pragma GCC unroll kLanes
    for (int64_t j = 0; j < kLanes; ++j) lanes[j] = combine(lanes[j], Total{x[i + j]});
  }
  Total total = identity;
  for (Total lane : lanes) total = combine(total, lane);
  for (; i < length; ++i) total = combine(total, Total{x[i]});
  return total;
}

// Folding by halves makes rounding error grow with the logarithm of the length.
template <class T, class Total>
Total FoldRow(const T* x, int64_t length, Total identity, auto combine) {
  if (length <= kBlock) return FoldBlock(x, length, identity, combine);
  const int64_t half = length / (2 * kLanes) * kLanes;
  return combine(FoldRow(x, half, identity, combine),
                 FoldRow(x + half, length - half, identity, combine));
}

template <class T, class Total, class Finish = std::identity>
void Reduce(const Array& x, ShapeView kept, Array& out, Total identity, auto combine,
            Finish finish = {}) {
  T* result = out.Allocate<T>();
  std::vector<Total> totals(out.size(), identity);
  for (Rows rows(x.shape(), BroadcastStrides(kept, kept.size())); !rows.done(); rows.Next()) {
    const T* row = x.data<T>() + rows.dense();
    const int64_t length = rows.row().length;
    Total* total = totals.data() + rows.a();
    if (rows.row().a_stride == 0) {
      *total = combine(*total, FoldRow(row, length, identity, combine));
    } else {
      for (int64_t i = 0; i < length; ++i) total[i] = combine(total[i], Total{row[i]});
    }
  }
  std::transform(totals.begin(), totals.end(), result, finish);
}

template <class T, class Limits = std::numeric_limits<T>>
constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();

template <class T, class Limits = std::numeric_limits<T>>
constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();

}  // namespace

void Sum(const Array& x, ShapeView kept, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Reduce<T>(x, kept, out, Wide<T>{0}, scalar::kAdd); });
}

void Prod(const Array& x, ShapeView kept, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Reduce<T>(x, kept, out, Wide<T>{1}, scalar::kMultiply); });
}

void Mean(const Array& x, ShapeView kept, Array& out) {
  const double count = static_cast<double>(x.size()) / out.size();
  const auto divide = [count](double total) { return total / count; };
  VisitFloat(x.dtype(), [&]<class T> { Reduce<T>(x, kept, out, 0.0, scalar::kAdd, divide); });
}

void Max(const Array& x, ShapeView kept, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Reduce<T>(x, kept, out, kLowest<T>, scalar::kMax); });
}

void Min(const Array& x, ShapeView kept, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Reduce<T>(x, kept, out, kHighest<T>, scalar::kMin); });
}

}  // namespace axletree::kernels
