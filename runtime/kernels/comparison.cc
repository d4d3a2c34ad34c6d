#include "runtime/kernels/comparison.h"

#include <cmath>
#include <functional>
#include <limits>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/loops.h"

namespace axletree::kernels {
namespace {

Array Broadcasted(const Array& x, const Shape& shape) {
  if (x.size() == ElementCount(shape)) return x;
  Array repeated(x.dtype(), shape);
  CopyBroadcast(x.data<void>(), x.shape(), repeated);
  return repeated;
}

// Bools are written as bytes, which the compiler vectorises better than a struct.
template <DTypeSet kTypes>
void Compare(DType dtype, const Array& x, const Array& y, Array& out, auto holds) {
  Visit<kTypes>(dtype, [&]<class T> {
    Zip<T>(x, y, out, [holds](T a, T b) -> uint8_t { return holds(a, b); });
  });
}

void Combine(const Array& x, const Array& y, Array& out, auto holds) {
  Zip<uint8_t, true>(x, y, out,
                     [holds](uint8_t a, uint8_t b) -> uint8_t { return holds(a != 0, b != 0); });
}

void Classify(const Array& x, Array& out, auto holds) {
  Visit<kFloatTypes>(
      x.dtype(), [&]<class T> { Map<T>(x, out, [holds](T a) -> uint8_t { return holds(a); }); });
}

template <class T>
void SelectRow(const uint8_t* __restrict chooses, const T* __restrict x, const T* __restrict y,
               T* __restrict out, Row row) {
  const auto select = [&](auto from_x, auto from_y) {
    for (int64_t i = 0; i < row.length; ++i) {
      const T a = from_x(i), b = from_y(i);
      out[i] = chooses[i] != 0 ? a : b;
    }
  };
  const auto each = [](const T* from) { return [from](int64_t i) { return from[i]; }; };
  const auto same = [](T value) { return [value](int64_t) { return value; }; };
  if (row.a_stride == 0)
    return row.b_stride == 0 ? select(same(*x), same(*y)) : select(same(*x), each(y));
  row.b_stride == 0 ? select(each(x), same(*y)) : select(each(x), each(y));
}

template <class T>
void Select(const Array& condition, const Array& x, const Array& y, Array& out) {
  T* result = out.Allocate<T>();
  VisitBroadcast(x, y, out, 2, [&](const Row& row) {
    RunLoop<kIsCommon<T>, SelectRow<T>>(condition.data<uint8_t>() + row.dense, x.data<T>() + row.a,
                                        y.data<T>() + row.b, result + row.dense, row);
  });
}

constexpr DTypeSet kEquatedTypes = kUnsignedTypes | kInexactTypes | kBoolType;

}  // namespace

void Equal(const Array& x, const Array& y, Array& out) {
  Compare<kEquatedTypes>(UnsignedOf(x.dtype()), x, y, out, std::equal_to());
}

void NotEqual(const Array& x, const Array& y, Array& out) {
  if (x.dtype() == DType::kBool) return Combine(x, y, out, std::bit_xor());
  Compare<kEquatedTypes - kBoolType>(UnsignedOf(x.dtype()), x, y, out, std::not_equal_to());
}

void Less(const Array& x, const Array& y, Array& out) {
  Compare<kRealTypes>(x.dtype(), x, y, out, std::less());
}

void LessEqual(const Array& x, const Array& y, Array& out) {
  Compare<kRealTypes>(x.dtype(), x, y, out, std::less_equal());
}

void LogicalAnd(const Array& x, const Array& y, Array& out) { Combine(x, y, out, std::bit_and()); }

void LogicalOr(const Array& x, const Array& y, Array& out) { Combine(x, y, out, std::bit_or()); }

void LogicalNot(const Array& x, Array& out) {
  Map<uint8_t, true>(x, out, [](uint8_t a) -> uint8_t { return a == 0; });
}

void IsInf(const Array& x, Array& out) {
  Classify(x, out, []<class T>(T a) { return std::abs(a) > std::numeric_limits<T>::max(); });
}

void IsFinite(const Array& x, Array& out) {
  Classify(x, out, []<class T>(T a) { return std::abs(a) <= std::numeric_limits<T>::max(); });
}

void SignBit(const Array& x, Array& out) {
  Classify(x, out, []<class T>(T a) { return std::copysign(T{1}, a) < 0; });
}

void Where(const Array& condition, const Array& x, const Array& y, Array& out) {
  const Array chooses = Broadcasted(condition, out.shape());
  if (x.dtype() == DType::kComplex128) return Select<std::complex<double>>(chooses, x, y, out);
  // Elements are only moved, so all types of one size share a loop.
  const size_t size = ElementSize(x.dtype());
  if (size == 8) return Select<uint64_t>(chooses, x, y, out);
  if (size == 4) return Select<uint32_t>(chooses, x, y, out);
  size == 2 ? Select<uint16_t>(chooses, x, y, out) : Select<uint8_t>(chooses, x, y, out);
}

}  // namespace axletree::kernels
