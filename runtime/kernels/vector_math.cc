// Compiled once for each instruction set. The loops are flattened, so that this file defines no
// function that code for another processor could be linked to.

#include "runtime/kernels/vector_math.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "runtime/kernels/vector_power.h"

namespace axletree::kernels {
namespace {

template <class T>
using Batch = xsimd::batch<T>;

template <class T>
constexpr int64_t kWidth = Batch<T>::size;

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

// Takes up to a batch from the `rest` elements that are left, and fills it up with `padding`.
template <class T>
Batch<T> Load(const T* x, int64_t rest, T padding = 0) {
  if (rest >= kWidth<T>) [[likely]] {
    return Batch<T>::load_unaligned(x);
  }
  T lanes[kWidth<T>];
  for (T& lane : lanes) lane = padding;
  std::memcpy(lanes, x, rest * sizeof(T));
  return Batch<T>::load_unaligned(lanes);
}

template <class T>
void Store(Batch<T> batch, T* out, int64_t rest) {
  if (rest >= kWidth<T>) [[likely]] {
    return batch.store_unaligned(out);
  }
  T lanes[kWidth<T>];
  batch.store_unaligned(lanes);
  std::memcpy(out, lanes, rest * sizeof(T));
}

// xsimd's gives up a little before the ends of the range, so there it is taken of a half and
// squared.
template <class T>
Batch<T> Exp(Batch<T> x) {
  const auto is_far = xsimd::abs(x) > T{sizeof(T) == 4 ? 80 : 700};
  const Batch<T> power = xsimd::exp(xsimd::select(is_far, x * T{0.5}, x));
  return xsimd::select(is_far, power * power, power);
}

// Computes some lanes of a result again, with the C library.
template <class T>
Batch<T> Mended(Batch<T> x, Batch<T> result, xsimd::batch_bool<T> is_bad, double (*exact)(double)) {
  T inputs[kWidth<T>], outputs[kWidth<T>];
  x.store_unaligned(inputs);
  result.store_unaligned(outputs);
  const uint64_t lanes = is_bad.mask();
  for (int64_t i = 0; i < kWidth<T>; ++i) {
    if ((lanes >> i & 1) != 0) outputs[i] = exact(inputs[i]);
  }
  return Batch<T>::load_unaligned(outputs);
}

// Uses `fast` for lanes from `least` to `most`, where it is accurate, and the C library elsewhere.
template <class T>
Batch<T> Guarded(Batch<T> x, T least, T most, auto fast, double (*exact)(double)) {
  const auto is_safe = (x >= least) & (x <= most);
  const Batch<T> result = fast(xsimd::select(is_safe, x, Batch<T>(1)));
  if (xsimd::all(is_safe)) [[likely]] {
    return result;
  }
  return Mended(x, result, !is_safe, exact);
}

// Very near a zero or a pole, xsimd has not kept enough digits of pi for a small relative error.
template <class T>
Batch<T> Periodic(Batch<T> x, auto fast, double (*exact)(double)) {
  const Batch<T> result = Guarded<T>(x, -60, 60, fast, exact), size = xsimd::abs(result);
  if constexpr (std::is_same_v<T, double>) {
    const auto is_near = (size < xsimd::abs(x) * 0x1p-24) | (size > 0x1p24);
    if (xsimd::any(is_near)) [[unlikely]] {
      return Mended(x, result, is_near, exact);
    }
  }
  return result;
}

template <RealFunction kFunction, class T>
Batch<T> Compute(Batch<T> x) {
  using Limits = std::numeric_limits<T>;
  // Some of xsimd's functions lose the sign of a zero.
  const auto odd = [x](Batch<T> y) { return xsimd::select(x == T{0}, x, y); };
#define AXLETREE_GUARDED(name, least, most) \
  Guarded<T>(x, least, most, [](Batch<T> safe) { return xsimd::name(safe); }, ::name)
  if constexpr (kFunction == kExp) return Exp(x);
  if constexpr (kFunction == kExpm1) return odd(AXLETREE_GUARDED(expm1, -80, 80));
  if constexpr (kFunction == kLog) return AXLETREE_GUARDED(log, Limits::min(), Limits::max());
  if constexpr (kFunction == kLog1p) return odd(AXLETREE_GUARDED(log1p, -0.999, 1e30));
  if constexpr (kFunction == kLog2) return AXLETREE_GUARDED(log2, Limits::min(), Limits::max());
  if constexpr (kFunction == kLog10) return AXLETREE_GUARDED(log10, Limits::min(), Limits::max());
  if constexpr (kFunction == kSqrt) return xsimd::sqrt(x);
  if constexpr (kFunction == kSin)
    return odd(Periodic(x, [](auto a) { return xsimd::sin(a); }, ::sin));
  if constexpr (kFunction == kCos) return Periodic(x, [](auto a) { return xsimd::cos(a); }, ::cos);
  if constexpr (kFunction == kTan)
    return odd(Periodic(x, [](auto a) { return xsimd::tan(a); }, ::tan));
  if constexpr (kFunction == kAsin) return odd(AXLETREE_GUARDED(asin, -1, 1));
  if constexpr (kFunction == kAcos) return AXLETREE_GUARDED(acos, -1, 1);
  if constexpr (kFunction == kAtan) return odd(xsimd::atan(x));
  if constexpr (kFunction == kSinh) return odd(AXLETREE_GUARDED(sinh, -80, 80));
  if constexpr (kFunction == kCosh) return AXLETREE_GUARDED(cosh, -80, 80);
  if constexpr (kFunction == kTanh) return odd(xsimd::tanh(x));
  if constexpr (kFunction == kAsinh) return odd(AXLETREE_GUARDED(asinh, -1e6, 1e6));
  if constexpr (kFunction == kAcosh) return AXLETREE_GUARDED(acosh, 1, 1e6);
  if constexpr (kFunction == kAtanh) return odd(AXLETREE_GUARDED(atanh, -0.999, 0.999));
#undef AXLETREE_GUARDED
  if constexpr (kFunction == kErf) return odd(xsimd::erf(x));
  if constexpr (kFunction == kSigmoid) {
    const Batch<T> small = Exp(-xsimd::abs(x));
    return xsimd::select(x < T{0}, small, Batch<T>(1)) / (T{1} + small);
  }
  if constexpr (kFunction == kGelu) {
    return T{0.5} * x * (T{1} + xsimd::erf(x * (std::numbers::sqrt2_v<T> / 2)));
  }
  // Without SSE4.1 these go through integers, which have no negative zero.
  if constexpr (kFunction == kFloor) return xsimd::copysign(xsimd::floor(x), x);
  if constexpr (kFunction == kCeil) return xsimd::copysign(xsimd::ceil(x), x);
  if constexpr (kFunction == kTrunc) return xsimd::copysign(xsimd::trunc(x), x);
  if constexpr (kFunction == kRound) return xsimd::copysign(xsimd::nearbyint(x), x);
}

template <class T, RealFunction kFunction>
[[gnu::flatten]] void Map(const T* x, T* out, int64_t n) {
  for (int64_t i = 0; i < n; i += kWidth<T>) {
    Store(Compute<kFunction>(Load(x + i, n - i, T{1})), out + i, n - i);
  }
}

// `fast` gives NaN for the lanes that it leaves to `exact`.
template <class T>
void Zip(const T* x, int64_t x_stride, const T* y, int64_t y_stride, T* out, int64_t n, auto fast,
         T (*exact)(T, T)) {
  for (int64_t i = 0; i < n; i += kWidth<T>) {
    const Batch<T> result = fast(x_stride == 0 ? Batch<T>(*x) : Load(x + i, n - i, T{1}),
                                 y_stride == 0 ? Batch<T>(*y) : Load(y + i, n - i, T{1}));
    Store(result, out + i, n - i);
    if (xsimd::none(xsimd::isnan(result))) [[likely]]
      continue;
    for (int64_t j = i; j < n && j < i + kWidth<T>; ++j) {
      if (out[j] != out[j]) out[j] = exact(x[j * x_stride], y[j * y_stride]);
    }
  }
}

// The overloads in <cmath> are inline functions, which this file must not define.
template <class T>
constexpr auto OfType(float (*single)(float, float), double (*twice)(double, double)) {
  if constexpr (sizeof(T) == 4) {
    return single;
  } else {
    return twice;
  }
}

template <class T>
[[gnu::flatten]] void Atan2(const T* y, int64_t y_stride, const T* x, int64_t x_stride, T* out,
                            int64_t n) {
  const auto fast = [](Batch<T> up, Batch<T> across) {
    const Batch<T> slope = xsimd::abs(up / across), acute = xsimd::atan(slope);
    const Batch<T> angle = xsimd::select(across < T{0}, std::numbers::pi_v<T> - acute, acute);
    return xsimd::select(xsimd::isnan(slope), slope, xsimd::copysign(angle, up));
  };
  Zip<T>(y, y_stride, x, x_stride, out, n, fast, OfType<T>(::atan2f, ::atan2));
}

template <class T>
[[gnu::flatten]] void Pow(const T* x, int64_t x_stride, const T* y, int64_t y_stride, T* out,
                          int64_t n) {
  const auto fast = [](Batch<T> base, Batch<T> exponent) {
    return kHasFusedMultiplyAdd ? VectorPower<T>::Of(base, exponent) : Batch<T>(NAN);
  };
  Zip<T>(x, x_stride, y, y_stride, out, n, fast, OfType<T>(::powf, ::pow));
}

template <class T>
T Greatest(const T* x, int64_t n) {
  Batch<T> greatest(-kInfinity<T>);
  for (int64_t i = 0; i < n; i += kWidth<T>) {
    greatest = xsimd::max(greatest, Load(x + i, n - i, -kInfinity<T>));
  }
  return xsimd::reduce_max(greatest);
}

// Adds up `term(i)` for each batch of a row. Blocks are added as doubles, to bound the error.
template <class T>
T Total(int64_t n, auto term) {
  double total = 0;
  for (int64_t i = 0; i < n;) {
    Batch<T> block(0);
    for (int count = 0; count < 64 && i < n; ++count, i += kWidth<T>) block += term(i);
    total += xsimd::reduce_add(block);
  }
  return total;
}

// Writes exp(x - shift), and returns its sum.
template <class T>
T Exponentiate(const T* x, T shift, T* out, int64_t n) {
  return Total<T>(n, [&](int64_t i) {
    const Batch<T> power = Exp(Load(x + i, n - i, -kInfinity<T>) - shift);
    Store(power, out + i, n - i);
    return power;
  });
}

template <class T>
[[gnu::flatten]] void Softmax(const T* x, T* out, int64_t n) {
  const T factor = 1 / Exponentiate(x, Greatest(x, n), out, n);
  for (int64_t i = 0; i < n; i += kWidth<T>) Store(Load(out + i, n - i) * factor, out + i, n - i);
}

template <class T>
[[gnu::flatten]] void LogSoftmax(const T* x, T* out, int64_t n) {
  const T shift = Greatest(x, n);
  const T rest = std::log(Exponentiate(x, shift, out, n));
  for (int64_t i = 0; i < n; i += kWidth<T>) {
    Store(Load(x + i, n - i) - shift - rest, out + i, n - i);
  }
}

template <class T>
[[gnu::flatten]] void LayerNorm(const T* x, const T* scale, const T* bias, T epsilon, T* out,
                                int64_t n) {
  const T mean = Total<T>(n, [&](int64_t i) { return Load(x + i, n - i); }) / n;
  const auto centred = [&](int64_t i) { return Load(x + i, n - i, mean) - mean; };
  const T variance = Total<T>(n, [&](int64_t i) { return centred(i) * centred(i); }) / n;
  const T factor = 1 / std::sqrt(variance + epsilon);
  for (int64_t i = 0; i < n; i += kWidth<T>) {
    Store(centred(i) * factor * Load(scale + i, n - i) + Load(bias + i, n - i), out + i, n - i);
  }
}

constexpr auto kFunctions = std::make_integer_sequence<int, kRealFunctionCount>();

template <class T, int... kEach>
constexpr VectorMath<T> Loops(std::integer_sequence<int, kEach...>) {
  return {
      {Map<T, RealFunction(kEach)>...}, Atan2<T>, Pow<T>, Softmax<T>, LogSoftmax<T>, LayerNorm<T>};
}

}  // namespace

constinit const VectorKernels AXLETREE_VECTOR_KERNELS = {Loops<float>(kFunctions),
                                                         Loops<double>(kFunctions)};

}  // namespace axletree::kernels
