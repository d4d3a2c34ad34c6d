#include "runtime/kernels/elementwise.h"

#include <algorithm>

#include "runtime/kernels/loops.h"
#include "runtime/kernels/maths.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

// Where integers wrap around, a signed type and the unsigned one of its size can share a loop.
template <DTypeSet kTypes = kUnsignedTypes | kInexactTypes>
void ZipWrapping(const Array& x, const Array& y, Array& out, auto f) {
  Visit<kTypes>(UnsignedOf(x.dtype()), [&]<class T> { Zip<T>(x, y, out, f); });
}

template <DTypeSet kTypes>
void ZipSlowly(const Array& x, const Array& y, Array& out, auto f) {
  Visit<kTypes>(x.dtype(), [&]<class T> { ZipByCalls<T>(x, y, out, f); });
}

template <class T>
constexpr std::make_unsigned_t<T> kWidth = 8 * sizeof(T);

// Says whether it took a short cut for one of the powers that programs use most.
template <class T>
bool RaiseQuickly(const Array& x, T power, Array& out) {
  if (power == 2) return Map<T>(x, out, [](T a) { return a * a; }), true;
  if (power == 1) return Map<T>(x, out, [](T a) { return a; }), true;
  if (power == -1) return Map<T>(x, out, [](T a) { return 1 / a; }), true;
  if (power != T{0.5}) return false;
  // Unlike a square root, this power is positive at -0 and at -inf.
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  Map<T>(x, out, [](T a) { return a == -kInfinity ? kInfinity : std::sqrt(a) + 0; }, 4);
  return true;
}

}  // namespace

void Add(const Array& x, const Array& y, Array& out) { ZipWrapping(x, y, out, scalar::kAdd); }

void Subtract(const Array& x, const Array& y, Array& out) {
  ZipWrapping(x, y, out, scalar::kSubtract);
}

void Multiply(const Array& x, const Array& y, Array& out) {
  ZipWrapping(x, y, out, scalar::kMultiply);
}

void Chain(const Array& gradient, const Array& slope, Array& out) {
  ZipWrapping<kInexactTypes>(gradient, slope, out,
                             []<class T>(T a, T b) { return a == T{0} ? T{0} : a * b; });
}

void Divide(const Array& x, const Array& y, Array& out) {
  ZipWrapping<kInexactTypes>(x, y, out, [](auto a, auto b) { return a / b; });
}

void FloorDivide(const Array& x, const Array& y, Array& out) {
  ZipSlowly<kRealTypes>(x, y, out,
                        [](auto a, auto b) { return scalar::DivideDown(a, b).quotient; });
}

void Remainder(const Array& x, const Array& y, Array& out) {
  ZipSlowly<kRealTypes>(x, y, out,
                        [](auto a, auto b) { return scalar::DivideDown(a, b).remainder; });
}

void Pow(const Array& x, const Array& y, Array& out) {
  if (!kFloatTypes.contains(x.dtype())) {
    return ZipSlowly<kIntegerTypes | kComplexTypes>(
        x, y, out, [](auto a, auto b) { return scalar::Power(a, b); });
  }
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    if (y.size() != 1 || !RaiseQuickly(x, *y.data<T>(), out)) RealPow(x, y, out);
  });
}

void Maximum(const Array& x, const Array& y, Array& out) {
  Visit<kRealTypes>(x.dtype(), [&]<class T> { Zip<T>(x, y, out, scalar::kMax); });
}

void Minimum(const Array& x, const Array& y, Array& out) {
  Visit<kRealTypes>(x.dtype(), [&]<class T> { Zip<T>(x, y, out, scalar::kMin); });
}

void BitwiseAnd(const Array& x, const Array& y, Array& out) {
  ZipWrapping<kUnsignedTypes>(x, y, out, []<class T>(T a, T b) -> T { return a & b; });
}

void BitwiseOr(const Array& x, const Array& y, Array& out) {
  ZipWrapping<kUnsignedTypes>(x, y, out, []<class T>(T a, T b) -> T { return a | b; });
}

void BitwiseXor(const Array& x, const Array& y, Array& out) {
  ZipWrapping<kUnsignedTypes>(x, y, out, []<class T>(T a, T b) -> T { return a ^ b; });
}

void ShiftLeft(const Array& x, const Array& y, Array& out) {
  ZipWrapping<kUnsignedTypes>(x, y, out, []<class T>(T a, T b) -> T {
    return b < kWidth<T> ? scalar::Wrapping(a) << b : 0;
  });
}

void ShiftRight(const Array& x, const Array& y, Array& out) {
  Visit<kIntegerTypes>(x.dtype(), [&]<class T> {
    Zip<T>(x, y, out, [](T a, T b) -> T {
      return std::make_unsigned_t<T>(b) < kWidth<T> ? a >> b : -T(scalar::IsNegative(a));
    });
  });
}

void BitwiseInvert(const Array& x, Array& out) {
  Visit<kUnsignedTypes>(UnsignedOf(x.dtype()),
                        [&]<class T> { Map<T>(x, out, [](T a) -> T { return ~a; }); });
}

void Negative(const Array& x, Array& out) {
  Visit<kUnsignedTypes | kInexactTypes>(UnsignedOf(x.dtype()),
                                        [&]<class T> { Map<T>(x, out, scalar::kNegative); });
}

void Abs(const Array& x, Array& out) {
  Visit<kNumericTypes>(x.dtype(), [&]<class T> {
    if constexpr (std::same_as<T, std::complex<float>>) {
      // As doubles the squares cannot overflow. An infinite part wins even over a NaN.
      Map<T, true>(
          x, out,
          [](T a) -> float {
            const double real = a.real(), imag = a.imag(),
                         length = std::sqrt(real * real + imag * imag);
            const double unless_real = std::abs(imag) == INFINITY ? INFINITY : length;
            return std::abs(real) == INFINITY ? INFINITY : unless_real;
          },
          4);
    } else if constexpr (scalar::Complex<T>) {
      Map<T>(x, out, [](T a) { return std::abs(a); }, kCostOfCall);
    } else {
      Map<T>(x, out, [](T a) { return scalar::Abs(a); });
    }
  });
}

void Sign(const Array& x, Array& out) {
  Visit<kRealTypes>(x.dtype(), [&]<class T> {
    Map<T>(x, out, [](T a) -> T {
      return a > 0 ? 1 : scalar::IsNegative(a) ? T(-1) : a == 0 ? 0 : a;
    });
  });
}

void Clip(const Array& x, double low, double high, Array& out) {
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    if (std::isnan(low) || std::isnan(high))
      return Map<T, false>(x, out, [](T) -> T { return NAN; });
    Map<T>(x, out, [least = T(low), most = T(high)](T a) {
      const T raised = least > a ? least : a;
      return most < raised ? most : raised;
    });
  });
}

void Relu(const Array& x, Array& out) {
  Visit<kRealTypes>(x.dtype(), [&]<class T> {
    Map<T>(x, out, [](T a) { return scalar::IsNegative(a) ? T{0} : a; });
  });
}

}  // namespace axletree::kernels
