#include "runtime/kernels/cast.h"

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/loops.h"

namespace axletree::kernels {
namespace {

constexpr DTypeSet kPlainTypes = (kRealTypes - kHalfTypes) | kBoolType;

// C++ leaves a float outside the integer's range undefined. Here it saturates, and NaN gives 0.
template <std::integral To, std::floating_point From>
To Saturate(From x) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<From>(Limits::min())) return Limits::min();
  if (x >= static_cast<From>(Limits::max())) return Limits::max();
  return static_cast<To>(x);
}

// Bools are read and written as bytes, which the compiler vectorises better than a struct.
template <class To, class From>
void CastPlain(const Array& x, Array& out) {
  constexpr bool kWidens = std::floating_point<From> || std::floating_point<To>;
  if constexpr (std::same_as<From, Bool>) {
    Map<uint8_t, kWidens>(x, out, [](uint8_t a) { return static_cast<To>(a != 0); });
  } else if constexpr (std::same_as<To, Bool>) {
    Map<From>(x, out, [](From a) -> uint8_t { return a != 0; });
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    Map<From, false>(x, out, [](From a) { return Saturate<To>(a); }, 2);
  } else {
    Map<From, kWidens>(x, out, [](From a) { return static_cast<To>(a); });
  }
}

// Rounding twice can go wrong at a tie. It cannot if an inexact first result is made odd.
float RoundToOdd(double x) {
  const float nearest = x;
  if (nearest == x || !std::isfinite(nearest)) return nearest;
  return std::bit_cast<float>(
      (std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(x))) | 1);
}

void CastToHalf(const Array& x, Array& out) {
  Array single = x;
  if (WidenedType(x.dtype()) == DType::kFloat32) {
    single = Widened(x);
  } else {
    single = Array(DType::kFloat32, x.shape());
    Map<double, false>(AsType(x, DType::kFloat64), single, [](double a) { return RoundToOdd(a); });
  }
  VisitStored<kHalfTypes>(
      out.dtype(), [&]<class T> { Map<float>(single, out, [](float a) { return T(a); }, 2); });
}

void CastFromHalf(const Array& x, Array& out) {
  if (out.dtype() != DType::kFloat32) return Cast(Widened(x), out);
  VisitStored<kHalfTypes>(x.dtype(), [&]<class T> {
    Map<uint16_t, true>(x, out, [](uint16_t a) { return float(std::bit_cast<T>(a)); }, 2);
  });
}

void CastFromComplex(const Array& x, Array& out) {
  Visit<kComplexTypes>(x.dtype(), [&]<class T> {
    if (out.dtype() == DType::kBool) return Map<T>(x, out, [](T a) { return Bool(a != T{0}); });
    if (out.dtype() == RealOf(x.dtype())) return Map<T>(x, out, [](T a) { return a.real(); });
    if (!kComplexTypes.contains(out.dtype())) return Cast(AsType(x, RealOf(x.dtype())), out);
    Visit<kComplexTypes>(out.dtype(), [&]<class To> { Map<T>(x, out, [](T a) { return To(a); }); });
  });
}

void CastToComplex(const Array& x, Array& out) {
  Visit<kFloatTypes>(RealOf(out.dtype()), [&]<class T> {
    Map<T, false>(AsType(x, kDTypeOf<T>), out, [](T a) { return std::complex<T>(a); });
  });
}

}  // namespace

void Cast(const Array& x, Array& out) {
  if (x.dtype() == out.dtype()) return CopyBroadcast(x.data<void>(), x.shape(), out);
  if (kComplexTypes.contains(x.dtype())) return CastFromComplex(x, out);
  if (kComplexTypes.contains(out.dtype())) return CastToComplex(x, out);
  if (kHalfTypes.contains(x.dtype())) return CastFromHalf(x, out);
  if (kHalfTypes.contains(out.dtype())) return CastToHalf(x, out);
  Visit<kPlainTypes>(x.dtype(), [&]<class From> {
    if constexpr (std::integral<From>) {
      // Between integers the bits are only cut or extended, whatever the sign of the target.
      if (kIntegerTypes.contains(out.dtype())) {
        return Visit<kUnsignedTypes>(UnsignedOf(out.dtype()),
                                     [&]<class To> { CastPlain<To, From>(x, out); });
      }
    }
    constexpr DTypeSet kTargets = std::integral<From> ? kPlainTypes - kIntegerTypes : kPlainTypes;
    Visit<kTargets - DTypeSet{kDTypeOf<From>}>(out.dtype(),
                                               [&]<class To> { CastPlain<To, From>(x, out); });
  });
}

Array AsType(const Array& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Array converted(dtype, x.shape());
  Cast(x, converted);
  return converted;
}

void Conj(const Array& x, Array& out) {
  Visit<kComplexTypes>(x.dtype(), [&]<class T> { Map<T>(x, out, [](T a) { return conj(a); }); });
}

void Imag(const Array& x, Array& out) {
  Visit<kComplexTypes>(x.dtype(), [&]<class T> { Map<T>(x, out, [](T a) { return a.imag(); }); });
}

void MakeComplex(const Array& real, const Array& imag, Array& out) {
  Visit<kFloatTypes>(real.dtype(), [&]<class T> {
    ZipByCalls<T>(real, imag, out, [](T a, T b) { return std::complex<T>(a, b); });
  });
}

}  // namespace axletree::kernels
