#include "runtime/kernels/scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

constexpr int64_t kColumns = 512;

// `next(total, position)` gives the total after the element at that position.
template <class T>
void Scan(Array& out, size_t axis, bool reverse, bool exclusive, int identity, auto next) {
  using Total = scalar::Wide<T>;
  const AroundAxis around(out.shape(), axis);
  const int64_t length = around.length, inner = around.inner, step = reverse ? -inner : inner;
  const int64_t tiles = (inner + kColumns - 1) / kColumns;
  T* result = out.Allocate<T>();
  if (out.size() == 0) return;
  const auto advance = [&](Total& total, int64_t position) {
    const Total before = std::exchange(total, next(total, position));
    result[position] = T(exclusive ? before : total);
  };
  const double cost = 4.0 * length * std::min(inner, kColumns);
  ParallelFor(around.outer * tiles, cost, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t column = tile % tiles * kColumns, width = std::min(kColumns, inner - column);
      int64_t start = (tile / tiles * length + (reverse ? length - 1 : 0)) * inner + column;
      if (width == 1) {
        // A single total can stay in a register.
        Total total(identity);
        for (int64_t row = 0; row < length; ++row, start += step) advance(total, start);
        continue;
      }
      std::vector<Total> totals(width, Total(identity));
      for (int64_t row = 0; row < length; ++row, start += step) {
        for (int64_t i = 0; i < width; ++i) advance(totals[i], start + i);
      }
    }
  });
}

void Accumulate(const Array& x, size_t axis, bool reverse, bool exclusive, Array& out, int identity,
                auto combine) {
  Visit<kUnsignedTypes | kInexactTypes>(UnsignedOf(x.dtype()), [&]<class T> {
    using Total = scalar::Wide<T>;
    Scan<T>(out, axis, reverse, exclusive, identity,
            [combine, values = x.data<T>()](Total total, int64_t i) {
              return combine(total, Total(values[i]));
            });
  });
}

}  // namespace

void CumulativeSum(const Array& x, size_t axis, bool reverse, Array& out) {
  Accumulate(x, axis, reverse, false, out, 0, scalar::kAdd);
}

void CumulativeProd(const Array& x, size_t axis, bool reverse, bool exclusive, Array& out) {
  Accumulate(x, axis, reverse, exclusive, out, 1, scalar::kMultiply);
}

void Recurrence(const Array& factors, const Array& terms, size_t axis, bool reverse, Array& out) {
  Visit<kInexactTypes>(terms.dtype(), [&]<class T> {
    using Total = scalar::Wide<T>;
    Scan<T>(out, axis, reverse, /*exclusive=*/true, 0, [&](Total total, int64_t i) {
      // As in Chain, a total of zero stays zero even if its factor is infinite.
      const Total carried = total == Total(0) ? total : total * Total(factors.data<T>()[i]);
      return carried + Total(terms.data<T>()[i]);
    });
  });
}

}  // namespace axletree::kernels
