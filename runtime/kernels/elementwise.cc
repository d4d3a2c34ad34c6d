#include "runtime/kernels/elementwise.h"

#include "runtime/kernels/loops.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

void ZipNumeric(const Array& x, const Array& y, Array& out, auto f) {
  VisitNumeric(x.dtype(), [&]<class T> { Zip<T>(x, y, out, f); });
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

void Maximum(const Array& x, const Array& y, Array& out) { ZipNumeric(x, y, out, scalar::kMax); }

void Minimum(const Array& x, const Array& y, Array& out) { ZipNumeric(x, y, out, scalar::kMin); }

void Negative(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Map<T>(x, out, scalar::kNegative); });
}

void Abs(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Map<T>(x, out, [](T a) { return scalar::Abs(a); }); });
}

void Sign(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> {
    Map<T>(x, out, [](T a) { return a != a ? a : static_cast<T>((a > 0) - (a < 0)); });
  });
}

void Relu(const Array& x, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> { Map<T>(x, out, [](T a) { return a < 0 ? T{0} : a; }); });
}

void Cast(const Array& x, Array& out) {
  VisitAny(x.dtype(), [&]<class From> {
    VisitAny(out.dtype(),
             [&]<class To> { Map<From>(x, out, [](From a) { return scalar::Convert<To>(a); }); });
  });
}

}  // namespace axletree::kernels
