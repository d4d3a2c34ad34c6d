// Arithmetic on single elements, defined for every input: integers wrap around as NumPy's do.

#ifndef AXLETREE_KERNELS_SCALAR_H_
#define AXLETREE_KERNELS_SCALAR_H_

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "runtime/base/dtype.h"
#include "runtime/base/error.h"

namespace axletree::kernels::scalar {

// Signed overflow is undefined, so integers are computed unsigned.
template <class T>
auto Wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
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
    return x < 0 ? kNegative(x) : x;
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
  if (y == -1) return {kNegative(x), 0};  // The processor traps on the lowest integer over -1.
  const Division<T> truncated = {x / y, x % y};
  if (truncated.remainder == 0 || (x < 0) == (y < 0)) return truncated;
  return {truncated.quotient - 1, truncated.remainder + y};
}

template <std::floating_point T>
Division<T> DivideDown(T x, T y) {
  const T rest = std::fmod(x, y);
  if (y == 0) return {x / y, rest};
  // floor(x / y) would be one too high where the quotient rounds up to a whole number.
  const bool overshoots = rest != 0 && (rest < 0) != (y < 0);
  const T nearly_whole = (x - rest) / y - (overshoots ? 1 : 0);
  const T below = std::floor(nearly_whole);
  const T quotient = nearly_whole - below > T{0.5} ? below + 1 : below;
  return {std::copysign(quotient, x / y), std::copysign(overshoots ? rest + y : rest, y)};
}

template <std::integral T>
T Power(T base, T exponent) {
  if (exponent < 0) throw InvalidArgument("integer ", base, " to the negative power ", exponent);
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = kMultiply(base, base)) {
    if (exponent % 2 != 0) result = kMultiply(result, base);
  }
  return result;
}

template <std::floating_point T>
T Power(T base, T exponent) {
  return std::pow(base, exponent);
}

// C++ leaves a float outside the integer's range undefined. Here it saturates, and NaN gives 0.
template <std::integral To, std::floating_point From>
To Saturate(From x) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<From>(Limits::min())) return Limits::min();
  if (x >= static_cast<From>(Limits::max())) return Limits::max();
  return static_cast<To>(x);
}

template <class To, class From>
To Convert(From x) {
  if constexpr (std::same_as<To, Bool> || std::same_as<From, Bool>) {
    return static_cast<To>(static_cast<bool>(x));
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    return Saturate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace axletree::kernels::scalar

#endif  // AXLETREE_KERNELS_SCALAR_H_
