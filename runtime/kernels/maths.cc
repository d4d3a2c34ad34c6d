#include "runtime/kernels/maths.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/kernels/loops.h"

namespace axletree::kernels {
namespace {

constexpr double kCostOfLane = 4;

using Complex = std::complex<double>;

// Near zero, subtracting 1 from the exponential would cancel most of its digits.
Complex Expm1(Complex z) {
  if (!(std::abs(z) < 1)) return std::exp(z) - 1.0;
  if (z == 0.0) return {0, z.imag()};
  const double half = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half * half, std::exp(z).imag()};
}

Complex Log1p(Complex z) {
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::arg(1.0 + z)};
}

Complex Compute(RealFunction function, Complex z) {
  switch (function) {
    case kExp:
      return std::exp(z);
    case kLog:
      return std::log(z);
    case kSqrt:
      return std::sqrt(z);
    case kSin:
      return std::sin(z);
    case kCos:
      return std::cos(z);
    case kTan:
      return std::tan(z);
    case kAsin:
      return std::asin(z);
    case kAcos:
      return std::acos(z);
    case kAtan:
      return std::atan(z);
    case kSinh:
      return std::sinh(z);
    case kCosh:
      return std::cosh(z);
    case kTanh:
      return std::tanh(z);
    case kAsinh:
      return std::asinh(z);
    case kAcosh:
      return std::acosh(z);
    case kAtanh:
      return std::atanh(z);
    case kExpm1:
      return Expm1(z);
    case kLog1p:
      return Log1p(z);
    case kLog2:
      return std::log(z) / std::numbers::ln2;
    case kLog10:
      return std::log(z) / std::numbers::ln10;
    case kRound:
      return {std::nearbyint(z.real()), std::nearbyint(z.imag())};
    default:
      ThrowNoKernel(DType::kComplex128);
  }
}

void ZipFloats(const Array& x, const Array& y, Array& out, auto f) {
  Visit<kFloatTypes>(x.dtype(), [&]<class T> { ZipByCalls<T>(x, y, out, f); });
}

template <class T>
void ZipVectors(const Array& x, const Array& y, Array& out, typename VectorMath<T>::PairLoop loop) {
  T* result = out.Allocate<T>();
  VisitBroadcast(x, y, out, kCostOfLane, [&](const Row& row) {
    loop(x.data<T>() + row.a, row.a_stride, y.data<T>() + row.b, row.b_stride, result + row.dense,
         row.length);
  });
}

}  // namespace

void MapFunction(RealFunction function, const Array& x, Array& out) {
  if (kComplexTypes.contains(x.dtype())) {
    return Visit<kComplexTypes>(x.dtype(), [&]<class T> {
      Map<T>(x, out, [function](T z) { return T(Compute(function, z)); }, kCostOfCall);
    });
  }
  if (function == kErf && x.dtype() == DType::kFloat64) {
    // For doubles, xsimd's is off by some 30 units in the last place.
    return Map<double, false>(x, out, [](double a) { return std::erf(a); }, kCostOfCall);
  }
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    const auto loop = BestVectorMath<T>().functions[function];
    T* result = out.Allocate<T>();
    ParallelFor(x.size(), kCostOfLane, [&](int64_t begin, int64_t end) {
      loop(x.data<T>() + begin, result + begin, end - begin);
    });
  });
}

void Atan2(const Array& x, const Array& y, Array& out) {
  Visit<kFloatTypes>(x.dtype(),
                     [&]<class T> { ZipVectors<T>(x, y, out, BestVectorMath<T>().atan2); });
}

void RealPow(const Array& x, const Array& y, Array& out) {
  Visit<kFloatTypes>(x.dtype(),
                     [&]<class T> { ZipVectors<T>(x, y, out, BestVectorMath<T>().pow); });
}

void Hypot(const Array& x, const Array& y, Array& out) {
  ZipFloats(x, y, out, [](auto a, auto b) { return std::hypot(a, b); });
}

void LogAddExp(const Array& x, const Array& y, Array& out) {
  ZipFloats(x, y, out, []<class T>(T a, T b) {
    // Two equal infinities have no difference.
    if (a == b) return a + std::numbers::ln2_v<T>;
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  });
}

void CopySign(const Array& x, const Array& y, Array& out) {
  Visit<kFloatTypes>(
      x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return std::copysign(a, b); }); });
}

void NextAfter(const Array& x, const Array& y, Array& out) {
  ZipFloats(x, y, out, [](auto a, auto b) { return std::nextafter(a, b); });
}

}  // namespace axletree::kernels
