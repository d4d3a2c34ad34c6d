#include "runtime/kernels/reduce.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "runtime/kernels/cast.h"
#include "runtime/kernels/loops.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

// A row is folded into this many independent totals, which the compiler can vectorise.
template <class Total>
constexpr int64_t kLanes = 256 / sizeof(Total);

// A longer row is folded in pieces, and then their totals are. That bounds the rounding error, lets
// threads share the row, and gives the same result for any number of them.
constexpr int64_t kPiece = 8192;

// A thread's totals for this many columns stay in its fastest cache.
constexpr int64_t kMostColumns = 2048;

template <class T, class Limits = std::numeric_limits<T>>
constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();

template <class T, class Limits = std::numeric_limits<T>>
constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();

template <class T>
constexpr bool kWidens = kIsCommon<T> || sizeof(T) == 1;

template <class Total, class T>
Total Load(T x) {
  if constexpr (std::same_as<T, Bool>) {
    return x.byte != 0;
  } else {
    return Total(x);
  }
}

template <class T, class Total, class Combine>
void FoldColumns(const T* __restrict x, int64_t rows, int64_t stride, Total* __restrict totals,
                 int64_t width, Combine combine) {
  // Wide totals are loaded and stored only once for several rows. That slows a maximum down.
  constexpr bool kAccumulates = std::same_as<const Combine, decltype(scalar::kAdd)> ||
                                std::same_as<const Combine, decltype(scalar::kMultiply)>;
  constexpr bool kIsWide =
      sizeof(Total) > sizeof(T) || (kAccumulates && std::same_as<Total, double>);
  for (; kIsWide && rows >= 4; rows -= 4, x += 4 * stride) {
    for (int64_t i = 0; i < width; ++i) {
      const Total half = combine(combine(totals[i], Load<Total>(x[i])), Load<Total>(x[stride + i]));
      totals[i] =
          combine(combine(half, Load<Total>(x[2 * stride + i])), Load<Total>(x[3 * stride + i]));
    }
  }
  for (; rows > 0; --rows, x += stride) {
    for (int64_t i = 0; i < width; ++i) totals[i] = combine(totals[i], Load<Total>(x[i]));
  }
}

template <class T, class Total, class Combine>
void FoldRow(const T* x, int64_t length, Total* total, Combine combine) {
  constexpr int64_t kWidth = kLanes<Total>;
  const int64_t rows = length / kWidth;
  Total result = *total;
  if (rows > 0) {
    Total lanes[kWidth];
    std::fill_n(lanes, kWidth, result);
    FoldColumns(x, rows, kWidth, lanes, kWidth, combine);
    for (int64_t half = kWidth / 2; half > 0; half /= 2) {
      FoldColumns(lanes + half, 1, 0, lanes, half, combine);
    }
    result = lanes[0];
  }
  for (int64_t i = rows * kWidth; i < length; ++i) result = combine(result, Load<Total>(x[i]));
  *total = result;
}

// Folds the middle axis, or with `inner` of 1 each of its pieces.
template <class T, class Total, class Combine>
Array FoldOnce(const Array& x, AroundAxis around, Total identity, Combine combine) {
  const int64_t length = around.length, inner = around.inner;
  const int64_t pieces = inner == 1 ? std::max<int64_t>(length - 1, 0) / kPiece + 1 : 1;
  Array folded(kDTypeOf<Total>, {around.outer, pieces, inner});
  Total* totals = folded.Allocate<Total>();
  std::fill_n(totals, folded.size(), identity);
  if (x.size() == 0) return folded;
  if (inner == 1) {
    ParallelFor(folded.size(), std::min(length, kPiece), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t row = pieces == 1 ? i : i / pieces, start = (i - row * pieces) * kPiece;
        RunLoop<kWidens<T>, FoldRow<T, Total, Combine>>(x.data<T>() + row * length + start,
                                                        std::min(kPiece, length - start),
                                                        totals + i, combine);
      }
    });
    return folded;
  }
  const int64_t width = std::clamp<int64_t>((inner - 1) / ThreadCount() + 1, 64, kMostColumns);
  const int64_t tiles = (inner + width - 1) / width;
  const double cost = 1.0 * length * std::min(width, inner);
  ParallelFor(around.outer * tiles, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t block = i / tiles, start = i % tiles * width;
      RunLoop<kWidens<T>, FoldColumns<T, Total, Combine>>(
          x.data<T>() + block * length * inner + start, length, inner,
          totals + block * inner + start, std::min(width, inner - start), combine);
    }
  });
  return folded;
}

template <class T, class Total>
Array FoldAxis(const Array& x, AroundAxis around, Total identity, auto combine) {
  Array folded = FoldOnce<T>(x, around, identity, combine);
  while (folded.shape()[1] > 1) {
    folded = FoldOnce<Total>(folded, {folded.shape(), 1}, identity, combine);
  }
  return folded;
}

// The runs of neighbouring axes to reduce, innermost first, each as it is when its turn comes.
std::vector<AroundAxis> Runs(ShapeView shape, ShapeView kept) {
  std::vector<AroundAxis> runs;
  for (size_t end = shape.size(); end > 0; --end) {
    if (kept[end - 1] == shape[end - 1]) continue;
    size_t begin = end;
    while (begin > 0 && kept[begin - 1] == 1) --begin;
    runs.emplace_back(ElementCount(shape.first(begin)),
                      ElementCount(shape.subspan(begin, end - begin)),
                      ElementCount(kept.subspan(end)));
    end = begin + 1;
  }
  if (runs.empty()) runs.emplace_back(1, 1, ElementCount(shape));
  return runs;
}

template <class T, class Total>
Array Totals(const Array& x, ShapeView kept, Total identity, auto combine) {
  const std::vector<AroundAxis> runs = Runs(x.shape(), kept);
  Array totals = FoldAxis<T>(x, runs.front(), identity, combine);
  for (AroundAxis run : std::span(runs).subspan(1)) {
    totals = FoldAxis<Total>(totals, run, identity, combine);
  }
  return totals;
}

void Accumulate(const Array& x, ShapeView kept, Array& out, int identity, auto combine) {
  Visit<kUnsignedTypes | kInexactTypes>(UnsignedOf(x.dtype()), [&]<class T> {
    if (out.size() == 1 && x.size() <= kPiece) {
      // For a few elements, planning the runs would take longer than the work.
      scalar::Wide<T> total(identity);
      RunLoop<kWidens<T>, FoldRow<T, scalar::Wide<T>, decltype(combine)>>(x.data<T>(), x.size(),
                                                                          &total, combine);
      *out.Allocate<T>() = T(total);
      return;
    }
    const Array totals = Totals<T>(x, kept, scalar::Wide<T>(identity), combine);
    std::same_as<T, scalar::Wide<T>> ? out.ShareElements(totals) : Cast(totals, out);
  });
}

// Looks in blocks, which the compiler can vectorise. If `wanted` is NaN, any NaN matches it.
template <class T>
void FindFirst(const T* x, int64_t length, T wanted, int64_t* position) {
  constexpr int64_t kBlock = 64;
  const auto matches = [&](int64_t i) { return (x[i] == wanted) | (x[i] != x[i]); };
  int64_t start = 0;
  for (; start + kBlock < length; start += kBlock) {
    int count = 0;
    for (int64_t i = 0; i < kBlock; ++i) count += matches(start + i);
    if (count > 0) break;
  }
  while (start + 1 < length && !matches(start)) ++start;
  *position = start;
}

// The position of the first extreme. It reads the values twice, so they should fit in the cache.
template <class T, class Combine>
int64_t FindAmong(const T* values, int64_t count, Combine choose) {
  T best = values[0];
  int64_t position = 0;
  RunLoop<kWidens<T>, FoldRow<T, T, Combine>>(values, count, &best, choose);
  RunLoop<kIsCommon<T>, FindFirst<T>>(values, count, best, &position);
  return position;
}

// The position of the extreme of a row, which is looked for only in the first piece that has it.
template <class T, class Combine>
int64_t FindInRow(const T* row, int64_t length, const T* extremes, int64_t pieces, Combine choose) {
  const int64_t piece = FindAmong(extremes, pieces, choose), start = piece * kPiece;
  int64_t position = 0;
  RunLoop<kIsCommon<T>, FindFirst<T>>(row + start, std::min(kPiece, length - start),
                                      extremes[piece], &position);
  return start + position;
}

template <class T>
void FindExtreme(const Array& x, size_t axis, Array& out, T identity, auto choose) {
  const AroundAxis around(x.shape(), axis);
  const int64_t length = around.length, inner = around.inner;
  int64_t* result = out.Allocate<int64_t>();
  if (inner == 1 && length <= kPiece) {
    // Each row is searched while it is still in the cache.
    return ParallelFor(out.size(), length, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        result[i] = FindAmong(x.data<T>() + i * length, length, choose);
      }
    });
  }
  const Array folded = FoldOnce<T>(x, around, identity, choose);
  const T* extremes = folded.data<T>();
  const int64_t pieces = folded.shape()[1];
  ParallelFor(out.size(), std::min(length, kPiece), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; inner == 1 && i < end; ++i) {
      result[i] =
          FindInRow(x.data<T>() + i * length, length, extremes + i * pieces, pieces, choose);
    }
    // Going through the rows backwards leaves each column with its first match.
    for (int64_t first = begin, last; inner > 1 && first < end; first = last) {
      const int64_t block = first / inner;
      last = std::min(end, (block + 1) * inner);
      std::fill(result + first, result + last, 0);
      for (int64_t row = length; row-- > 0;) {
        const T* values = x.data<T>() + (block * (length - 1) + row) * inner;
        for (int64_t i = first; i < last; ++i) {
          if ((values[i] == extremes[i]) | (values[i] != values[i])) result[i] = row;
        }
      }
    }
  });
}

}  // namespace

void Sum(const Array& x, ShapeView kept, Array& out) { Accumulate(x, kept, out, 0, scalar::kAdd); }

void Prod(const Array& x, ShapeView kept, Array& out) {
  Accumulate(x, kept, out, 1, scalar::kMultiply);
}

void Mean(const Array& x, ShapeView kept, Array& out) {
  const double count = static_cast<double>(x.size()) / out.size();
  Visit<kInexactTypes>(x.dtype(), [&]<class T> {
    using Total = scalar::Wide<T>;
    Map<Total, false>(Totals<T>(x, kept, Total(0), scalar::kAdd), out,
                      [count](Total total) { return T(total / count); });
  });
}

void Max(const Array& x, ShapeView kept, Array& out) {
  Visit<kRealTypes>(
      x.dtype(), [&]<class T> { out.ShareElements(Totals<T>(x, kept, kLowest<T>, scalar::kMax)); });
}

void Min(const Array& x, ShapeView kept, Array& out) {
  Visit<kRealTypes>(x.dtype(), [&]<class T> {
    out.ShareElements(Totals<T>(x, kept, kHighest<T>, scalar::kMin));
  });
}

void WideSum(const Array& x, ShapeView kept, Array& out) {
  // Only integers of 32 bits are common enough for a loop of their own.
  if (x.dtype() == kDTypeOf<int32_t>)
    return out.ShareElements(Totals<int32_t>(x, kept, uint64_t{0}, scalar::kAdd));
  if (x.dtype() != DType::kBool || x.size() > UINT32_MAX)
    return Sum(AsType(x, DType::kInt64), kept, out);
  // The narrower the totals, the more of them fit in a vector. That of a piece fits in 16 bits.
  if (out.size() == 1) {
    const Array pieces = FoldOnce<Bool>(x, {1, x.size(), 1}, uint16_t{0}, scalar::kAdd);
    return Sum(AsType(pieces, DType::kInt64), Shape(3, 1), out);
  }
  Cast(Totals<Bool>(x, kept, uint32_t{0}, scalar::kAdd), out);
}

void Any(const Array& x, ShapeView kept, Array& out) {
  Cast(Totals<uint8_t>(x, kept, uint8_t{0}, scalar::kMax), out);
}

void All(const Array& x, ShapeView kept, Array& out) {
  Cast(Totals<uint8_t>(x, kept, uint8_t{1}, scalar::kMin), out);
}

void ArgMax(const Array& x, size_t axis, Array& out) {
  Visit<kRealTypes>(x.dtype(),
                    [&]<class T> { FindExtreme(x, axis, out, kLowest<T>, scalar::kMax); });
}

void ArgMin(const Array& x, size_t axis, Array& out) {
  Visit<kRealTypes>(x.dtype(),
                    [&]<class T> { FindExtreme(x, axis, out, kHighest<T>, scalar::kMin); });
}

}  // namespace axletree::kernels
