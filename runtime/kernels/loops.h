// Applying a function to each element, or to each pair.

#ifndef AXLETREE_KERNELS_LOOPS_H_
#define AXLETREE_KERNELS_LOOPS_H_

#include <cstdint>
#include <type_traits>

#include "runtime/base/array.h"
#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"

namespace axletree::kernels {

// The cost, for ParallelFor, of calling a function of the C library.
inline constexpr double kCostOfCall = 40;

// A loop gets a second copy for AVX2 only for these types, since each copy takes room in the wheel.
template <class T>
inline constexpr bool kIsCommon = std::is_arithmetic_v<T> && sizeof(T) >= 4;

#ifdef __x86_64__
template <auto kLoop, class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] void RunWithAvx2(Arguments... arguments) {
  kLoop(arguments...);
}
#endif

// Runs a plain loop, which the compiler vectorises. The result is the same with and without AVX2.
template <bool kWidens, auto kLoop>
void RunLoop(auto... arguments) {
#ifdef __x86_64__
  if constexpr (kWidens) {
    if (__builtin_cpu_supports("avx2")) return RunWithAvx2<kLoop>(arguments...);
  }
#endif
  kLoop(arguments...);
}

// Visits `out` in rows along which `x` and `y`, broadcast to it, advance by one or stand still.
void VisitBroadcast(const Array& x, const Array& y, const Array& out, double cost,
                    FunctionRef<void(const Row&)> visit);

// Each case has a loop of its own, so that it can be vectorised.
template <class T, class Result, class F>
void ZipRow(const T* __restrict x, const T* __restrict y, Result* __restrict out, Row row, F f) {
  if (row.a_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(*x, y[i]);
  } else if (row.b_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], *y);
  } else {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], y[i]);
  }
}

template <class T, bool kWidens = kIsCommon<T>, class F>
void Zip(const Array& x, const Array& y, Array& out, F f) {
  using Result = decltype(f(T{}, T{}));
  Result* result = out.Allocate<Result>();
  VisitBroadcast(x, y, out, 1, [&](const Row& row) {
    RunLoop<kWidens, ZipRow<T, Result, F>>(x.data<T>() + row.a, y.data<T>() + row.b,
                                           result + row.dense, row, f);
  });
}

// For a function that cannot be vectorised.
template <class T>
void ZipByCalls(const Array& x, const Array& y, Array& out, auto f) {
  auto* result = out.Allocate<decltype(f(T{}, T{}))>();
  VisitBroadcast(x, y, out, kCostOfCall, [&](const Row& row) {
    const T *a = x.data<T>() + row.a, *b = y.data<T>() + row.b;
    for (int64_t i = 0; i < row.length; ++i) {
      result[row.dense + i] = f(a[i * row.a_stride], b[i * row.b_stride]);
    }
  });
}

template <class T, class Result, class F>
void MapRow(const T* __restrict x, Result* __restrict out, int64_t length, F f) {
  for (int64_t i = 0; i < length; ++i) out[i] = f(x[i]);
}

template <class T, bool kWidens = kIsCommon<T>, class F>
void Map(const Array& x, Array& out, F f, double cost = 1) {
  using Result = decltype(f(T{}));
  Result* result = out.Allocate<Result>();
  ParallelFor(x.size(), cost, [&](int64_t begin, int64_t end) {
    RunLoop<kWidens, MapRow<T, Result, F>>(x.data<T>() + begin, result + begin, end - begin, f);
  });
}

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_LOOPS_H_
