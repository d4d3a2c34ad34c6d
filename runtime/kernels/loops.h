// Applying a function to each element, or to each pair.

#ifndef AXLETREE_KERNELS_LOOPS_H_
#define AXLETREE_KERNELS_LOOPS_H_

#include <cstdint>

#include "runtime/base/array.h"
#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"

namespace axletree::kernels {

// Visits `out` in rows along which `x` and `y`, broadcast to it, advance by one or stand still.
void VisitBroadcast(const Array& x, const Array& y, const Array& out,
                    FunctionRef<void(const Row&)> visit);

// A loop for each case vectorises.
template <class T, class Result>
void ZipRow(const T* x, const T* y, Result* __restrict out, Row row, auto f) {
  if (row.a_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(*x, y[i]);
  } else if (row.b_stride == 0) {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], *y);
  } else {
    for (int64_t i = 0; i < row.length; ++i) out[i] = f(x[i], y[i]);
  }
}

template <class T>
void Zip(const Array& x, const Array& y, Array& out, auto f) {
  auto* result = out.Allocate<decltype(f(T{}, T{}))>();
  VisitBroadcast(x, y, out, [&](const Row& row) {
    ZipRow(x.data<T>() + row.a, y.data<T>() + row.b, result + row.dense, row, f);
  });
}

template <class T>
void Map(const Array& x, Array& out, auto f, double cost = 1) {
  auto* result = out.Allocate<decltype(f(T{}))>();
  ParallelFor(x.size(), cost, [&](int64_t begin, int64_t end) {
    const T* input = x.data<T>();
    auto* __restrict output = result;
    for (int64_t i = begin; i < end; ++i) output[i] = f(input[i]);
  });
}

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_LOOPS_H_
