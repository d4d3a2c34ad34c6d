// Powers of whole vectors, for vector_math.cc alone.
//
// xsimd takes exp(y * log(x)) in plain precision, which loses several digits and misses exact
// results such as 3 ** 2. Here each step carries its rounding error along in a second number.

#ifndef AXLETREE_KERNELS_VECTOR_POWER_H_
#define AXLETREE_KERNELS_VECTOR_POWER_H_

#include <limits>
#include <numbers>
#include <xsimd/xsimd.hpp>

namespace axletree::kernels {
namespace {

// A rounding error can be found only with a multiplication and an addition that round once.
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
constexpr bool kHasFusedMultiplyAdd = true;
#else
constexpr bool kHasFusedMultiplyAdd = false;
#endif

template <class T>
class VectorPower {
 public:
  using Batch = xsimd::batch<T>;

  // The error is below one unit in the last place. A lane is NaN if that cannot be promised.
  static Batch Of(Batch x, Batch y) {
    const Batch size = xsimd::abs(x);
    const Sum log = Log(size);
    // A plain product would let the compiler fuse it into a later step, and so round it otherwise.
    const Batch product = xsimd::fma(y, log.high, Batch(0));
    const Batch power = Exp({product, xsimd::fma(y, log.low, xsimd::fma(y, log.high, -product))});
    const auto is_safe = (size >= Limits::min()) & (size <= Limits::max()) &
                         (xsimd::abs(y) <= kMostExponent) & (xsimd::abs(product) <= kMostLog) &
                         ((x > T{0}) | IsWhole(y));
    const Batch result = xsimd::select((x < T{0}) & !IsWhole(y * T{0.5}), -power, power);
    return xsimd::select(is_safe, result, Batch(Limits::quiet_NaN()));
  }

 private:
  using Limits = std::numeric_limits<T>;
  using Bits = xsimd::as_unsigned_integer_t<T>;

  // The number `high + low`, which has more digits than either.
  struct Sum {
    Batch high, low;
  };

  static constexpr bool kIsSingle = sizeof(T) == 4;

  // The exponent multiplies the error of the logarithm. The result must not be subnormal.
  static constexpr T kMostExponent = 16, kMostLog = kIsSingle ? 80 : 700;

  // The high part has so few digits that its product with any binary exponent is exact.
  static constexpr T kLn2High = kIsSingle ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  static constexpr T kLn2Low = kIsSingle ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33;

  // Adding this rounds a small number to a whole one, and leaves that in the lowest bits.
  static constexpr T kRounder = kIsSingle ? 0x1.8p23 : 0x1.8p52;

  static xsimd::batch_bool<T> IsWhole(Batch x) { return (x + kRounder) - kRounder == x; }

  // The terms of atanh(s) / s from the `n`th on, as a polynomial in the square of s.
  template <int n>
  static Batch AtanhTerms(Batch square) {
    constexpr T kCoefficient = 1.0 / (2 * n + 1);
    if constexpr (n == (kIsSingle ? 5 : 11)) {
      return Batch(kCoefficient);
    } else {
      return xsimd::fma(AtanhTerms<n + 1>(square), square, Batch(kCoefficient));
    }
  }

  // The terms of exp(r) from the `n`th on, divided by the `n`th power of r.
  template <int n, int64_t kFactorial>
  static Batch ExpTerms(Batch r) {
    constexpr T kCoefficient = 1.0 / kFactorial;
    if constexpr (n == (kIsSingle ? 8 : 14)) {
      return Batch(kCoefficient);
    } else {
      return xsimd::fma(ExpTerms<n + 1, kFactorial*(n + 1)>(r), r, Batch(kCoefficient));
    }
  }

  // With x = m * 2 ** e and m near 1, this is e * ln(2) + 2 * atanh((m - 1) / (m + 1)).
  static Sum Log(Batch x) {
    xsimd::batch<xsimd::as_integer_t<T>> exponent;
    const Batch fraction = xsimd::frexp(x, exponent);
    const auto is_small = fraction < std::numbers::sqrt2_v<T> / 2;
    const Batch m = xsimd::select(is_small, fraction + fraction, fraction);
    const Batch e = xsimd::to_float(exponent) - xsimd::select(is_small, Batch(1), Batch(0));

    const Batch above = m - T{1}, below = m + T{1}, inverse = T{1} / below;
    const Batch s = xsimd::fma(above, inverse, Batch(0)), square = s * s;
    const Batch s_error = (xsimd::fma(-s, below, above) - s * (m - (below - T{1}))) * inverse;
    const Batch rest = s * square * AtanhTerms<1>(square) + s_error * (T{1} + square);

    const Batch whole = e * kLn2High, high = whole + (s + s);
    return {high, ((whole - high) + (s + s)) + (rest + rest + e * kLn2Low)};
  }

  // With t = k * ln(2) + r and r near 0, this is exp(r) * 2 ** k.
  static Batch Exp(Sum t) {
    const Batch rounded = (t.high + t.low) * std::numbers::log2e_v<T> + kRounder;
    const Batch k = rounded - kRounder;
    const Batch r_high = t.high - k * kLn2High, r_low = t.low - k * kLn2Low;
    const Batch r = r_high + r_low, r_error = (r_high - r) + r_low;
    const Batch start = T{1} + r;
    const Batch rest = r * r * ExpTerms<2, 2>(r) + (((T{1} - start) + r) + r_error * start);
    return xsimd::bitwise_cast<T>(xsimd::bitwise_cast<Bits>(start + rest) +
                                  (xsimd::bitwise_cast<Bits>(rounded) << (Limits::digits - 1)));
  }
};

}  // namespace
}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_VECTOR_POWER_H_
