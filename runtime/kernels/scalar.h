// Arithmetic on single elements, defined for every input: integers wrap around as NumPy's do.

#ifndef AXLETREE_KERNELS_SCALAR_H_
#define AXLETREE_KERNELS_SCALAR_H_

#include <cmath>
#include <concepts>
#include <functional>
#include <limits>
#include <type_traits>

#include "runtime/base/dtype.h"
#include "runtime/base/error.h"

namespace axletree::kernels::scalar {

// Signed overflow is undefined, so integers are computed unsigned, and no narrower than an int.
template <class T>
auto Wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

template <class T>
concept Complex = kComplexTypes.contains(kDTypeOf<T>);

// Sums and products of floats are kept as doubles: a float32 total stops growing after 2^24 ones.
template <class T>
using Wide = std::conditional_t<Complex<T>, std::complex<double>,
                                std::conditional_t<std::floating_point<T>, double, T>>;

template <class T>
bool IsNegative(T x) {
  return std::is_signed_v<T> && std::less<T>()(x, 0);
}

inline constexpr auto kAdd = []<class T>(T x, T y) -> T { return Wrapping(x) + Wrapping(y); };
inline constexpr auto kSubtract = []<class T>(T x, T y) -> T { return Wrapping(x) - Wrapping(y); };
inline constexpr auto kMultiply = []<class T>(T x, T y) -> T { return Wrapping(x) * Wrapping(y); };
inline constexpr auto kNegative = []<class T>(T x) -> T { return -Wrapping(x); };

// A NaN on either side wins. `||` would be a branch, which does not vectorise.
inline constexpr auto kMax = []<class T>(T x, T y) { return ((x > y) | (x != x)) ? x : y; };
inline constexpr auto kMin = []<class T>(T x, T y) { return ((x < y) | (x != x)) ? x : y; };

template <class T>
T Abs(T x) {
  if constexpr (std::integral<T>) {
    return IsNegative(x) ? kNegative(x) : x;
  } else {
    return std::abs(x);
  }
}

// Division rounds down, so a remainder has the sign of the divisor.
template <class T>
struct Division {
  T quotient;
  T remainder;
};

template <std::integral T>
Division<T> DivideDown(T x, T y) {
  if (y == 0) throw InvalidArgument("integer division of ", x, " by zero");
  // The processor traps on the lowest integer over -1.
  if (IsNegative(y) && y == T(-1)) return {kNegative(x), 0};
  const T quotient = x / y, remainder = x % y;
  // The signs are often random, so this has no branch on them.
  const T overshoots = (remainder != 0) & (IsNegative(x) != IsNegative(y));
  return {T(quotient - overshoots), T(remainder + overshoots * y)};
}

template <std::floating_point T>
Division<T> DivideDown(T x, T y) {
  const T rest = std::fmod(x, y);
  if (y == 0 || std::isinf(x)) return {x / y, rest};
  // floor(x / y) would be one too high where the quotient rounds up to a whole number.
  const bool overshoots = rest != 0 && (rest < 0) != (y < 0);
  const T nearly_whole = (x - rest) / y - (overshoots ? 1 : 0);
  const T below = std::floor(nearly_whole);
  const T quotient = nearly_whole - below > T{0.5} ? below + 1 : below;
  return {std::copysign(quotient, x / y), std::copysign(overshoots ? rest + y : rest, y)};
}

template <std::integral T>
T Power(T base, T exponent) {
  if (IsNegative(exponent)) {
    throw InvalidArgument("integer ", base, " to the negative power ", exponent);
  }
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = kMultiply(base, base)) {
    if (exponent % 2 != 0) result = kMultiply(result, base);
  }
  return result;
}

// The library goes through a logarithm, which is inexact even for a square and is NaN at zero.
template <Complex T>
T Power(T base, T exponent) {
  const auto count = exponent.real();
  if (exponent.imag() != 0 || !(std::abs(count) < 100) || count != std::trunc(count)) {
    return base == T{0} && count > 0 ? T{0} : std::pow(base, exponent);
  }
  T result = 1;
  for (int rest = std::abs(count); rest != 0; rest /= 2, base *= base) {
    if (rest % 2 != 0) result *= base;
  }
  return count < 0 ? T{1} / result : result;
}

}  // namespace axletree::kernels::scalar

#endif  // AXLETREE_KERNELS_SCALAR_H_
