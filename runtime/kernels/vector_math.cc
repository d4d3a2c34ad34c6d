// Compiled once for each instruction set. The loops are flattened, so that this file defines no
// function that code for another processor could be linked to.

#include "runtime/kernels/vector_math.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <xsimd/xsimd.hpp>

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

constexpr auto kExp = [](auto x) { return xsimd::exp(x); };
constexpr auto kSqrt = [](auto x) { return xsimd::sqrt(x); };
constexpr auto kTanh = [](auto x) { return xsimd::tanh(x); };
// xsimd gets subnormal doubles wrong, so they are scaled up first.
constexpr auto kLog = []<class T>(Batch<T> x) {
  const auto is_subnormal = x < Batch<T>(std::numeric_limits<T>::min());
  return xsimd::log(xsimd::select(is_subnormal, x * T{0x1p64}, x)) -
         xsimd::select(is_subnormal, Batch<T>(64 * std::numbers::ln2_v<T>), Batch<T>(0));
};
constexpr auto kErf = [](auto x) { return xsimd::erf(x); };
constexpr auto kSigmoid = []<class T>(Batch<T> x) { return T{1} / (T{1} + xsimd::exp(-x)); };
constexpr auto kGelu = []<class T>(Batch<T> x) {
  return T{0.5} * x * (T{1} + xsimd::erf(x * (std::numbers::sqrt2_v<T> / 2)));
};

template <class T, auto f>
[[gnu::flatten]] void Map(const T* x, T* out, int64_t n) {
  for (int64_t i = 0; i < n; i += kWidth<T>) Store(f(Load(x + i, n - i)), out + i, n - i);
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
    const Batch<T> power = xsimd::exp(Load(x + i, n - i, -kInfinity<T>) - shift);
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

template <class T>
constexpr VectorMath<T> kLoops = {
    .exp = Map<T, kExp>,
    .log = Map<T, kLog>,
    .sqrt = Map<T, kSqrt>,
    .tanh = Map<T, kTanh>,
    .erf = Map<T, kErf>,
    .sigmoid = Map<T, kSigmoid>,
    .gelu = Map<T, kGelu>,
    .softmax = Softmax<T>,
    .log_softmax = LogSoftmax<T>,
    .layer_norm = LayerNorm<T>,
};

}  // namespace

constinit const VectorKernels AXLETREE_VECTOR_KERNELS = {kLoops<float>, kLoops<double>};

}  // namespace axletree::kernels
