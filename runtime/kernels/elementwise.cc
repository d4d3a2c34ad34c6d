#include "runtime/kernels/elementwise.h"

#include "runtime/kernels/rows.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

// Along a row each input either advances by one or stands still. A loop for each case vectorises.
template <class T, class Result>
void ZipRow(const T* x, const T* y, Result* __restrict out, Rows::Axis row, auto f) {
  if (row.a_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(*x, y[i]);
  } else if (row.b_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], *y);
  } else {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], y[i]);
  }
}

// An input that needs no strides: it has an element for each of the output's, or only one.
bool IsFlat(const Array& input, const Array& out) {
  return input.size() == out.size() || input.size() == 1;
}

template <class T>
void Zip(const Array& x, const Array& y, Array& out, auto f) {
  auto* result = out.Allocate<decltype(f(T{}, T{}))>();
  if (IsFlat(x, out) && IsFlat(y, out)) {
    return ZipRow(x.data<T>(), y.data<T>(), result, {out.size(), x.size() > 1, y.size() > 1}, f);
  }
  const size_t rank = out.shape().size();
  Rows rows(out.shape(), BroadcastStrides(x.shape(), rank), BroadcastStrides(y.shape(), rank));
  for (; !rows.done(); rows.Next()) {
    ZipRow(x.data<T>() + rows.a(), y.data<T>() + rows.b(), result + rows.dense(), rows.row(), f);
  }
}

void ZipNumeric(const Array& x, const Array& y, Array& out, auto f) {
  VisitNumeric(x.dtype(), [&]<class T> { Zip<T>(x, y, out, f); });
}

template <class T>
void Map(const Array& x, Array& out, auto f) {
  const T* input = x.data<T>();
  auto* result = out.Allocate<decltype(f(T{}))>();
  for (int64_t i = 0, size = x.size(); i < size; ++i) result[i] = f(input[i]);
}

}  // namespace

void Add(const Array& x, const Array& y, Array& out) { ZipNumeric(x, y, out, scalar::kAdd); }

void Subtract(const Array& x, const Array& y, Array& out) {
  ZipNumeric(x, y, out, scalar::kSubtract);
}

void Multiply(const Array& x, const Array& y, Array& out) {
  ZipNumeric(x, y, out, scalar::kMultiply);
}

void Divide(const Array& x, const Array& y, Array& out) {
  VisitFloat(x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return a / b; }); });
}

void FloorDivide(const Array& x, const Array& y, Array& out) {
  ZipNumeric(x, y, out, [](auto a, auto b) { return scalar::DivideDown(a, b).quotient; });
}

void Remainder(const Array& x, const Array& y, Array& out) {
  ZipNumeric(x, y, out, [](auto a, auto b) { return scalar::DivideDown(a, b).remainder; });
}

void Pow(const Array& x, const Array& y, Array& out) {
  ZipNumeric(x, y, out, [](auto a, auto b) { return scalar::Power(a, b); });
}

void Equal(const Array& x, const Array& y, Array& out) {
  VisitAny(x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a == b); }); });
}

void NotEqual(const Array& x, const Array& y, Array& out) {
  VisitAny(x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a != b); }); });
}

void Negative(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Map<T>(x, out, scalar::kNegative); });
}

void Abs(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Map<T>(x, out, [](T a) { return scalar::Abs(a); }); });
}

void Cast(const Array& x, Array& out) {
  VisitAny(x.dtype(), [&]<class From> {
    VisitAny(out.dtype(),
             [&]<class To> { Map<From>(x, out, [](From a) { return scalar::Convert<To>(a); }); });
  });
}

}  // namespace axletree::kernels
