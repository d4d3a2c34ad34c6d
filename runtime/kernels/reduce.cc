#include "runtime/kernels/reduce.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>

#include "runtime/kernels/parallel.h"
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

// Threads share out the leading axes that are kept, so each total is one thread's and is the same
// for any number of them.
void VisitForReduction(const Array& x, ShapeView kept, FunctionRef<void(const Row&)> visit) {
  if (x.size() == 0) return;
  const int64_t blocks = ElementCount({kept.begin(), std::ranges::mismatch(kept, x.shape()).in1});
  const int64_t size = x.size() / blocks;
  const Rows rows(x.shape(), BroadcastStrides(kept, kept.size()));
  ParallelFor(blocks, size,
              [&](int64_t begin, int64_t end) { rows.Visit(begin * size, end * size, visit); });
}

void FindExtreme(const Array& x, size_t axis, Array& out, auto precedes) {
  const auto [outer, length, inner] = AroundAxis(x.shape(), axis);
  int64_t* result = out.Allocate<int64_t>();
  VisitNumeric(x.dtype(), [&]<class T> {
    ParallelFor(out.size(), length, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T* line = x.data<T>() + i / inner * length * inner + i % inner;
        int64_t best = 0;
        for (int64_t j = 1; j < length && line[best * inner] == line[best * inner]; ++j) {
          const T value = line[j * inner];
          if (value != value || precedes(value, line[best * inner])) best = j;
        }
        result[i] = best;
      }
    });
  });
}

template <class T, class Total, class Finish = std::identity>
void Reduce(const Array& x, ShapeView kept, Array& out, Total identity, auto combine,
            Finish finish = {}) {
  T* result = out.Allocate<T>();
  std::vector<Total> totals(out.size(), identity);
  VisitForReduction(x, kept, [&](const Row& row) {
    const T* values = x.data<T>() + row.dense;
    const int64_t length = row.length;
    Total* total = totals.data() + row.a;
    if (row.a_stride == 0) {
      *total = combine(*total, FoldRow(values, length, identity, combine));
    } else {
      for (int64_t i = 0; i < length; ++i) total[i] = combine(total[i], Total{values[i]});
    }
  });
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

void ArgMax(const Array& x, size_t axis, Array& out) { FindExtreme(x, axis, out, std::greater()); }

void ArgMin(const Array& x, size_t axis, Array& out) { FindExtreme(x, axis, out, std::less()); }

}  // namespace axletree::kernels
