#include "runtime/kernels/matmul.h"

#include <cblas.h>

#include <algorithm>
#include <concepts>
#include <limits>

#include "runtime/kernels/rows.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

template <class T>
void MultiplyByLoops(const T* x, const T* y, T* __restrict out, int64_t m, int64_t k, int64_t n) {
  std::fill_n(out, m * n, T{0});
  for (int64_t row = 0; row < m; ++row, x += k, out += n) {
    for (int64_t i = 0; i < k; ++i) {
      for (int64_t column = 0; column < n; ++column) {
        out[column] = scalar::kAdd(out[column], scalar::kMultiply(x[i], y[i * n + column]));
      }
    }
  }
}

void MultiplyByBlas(const float* x, const float* y, float* out, blasint m, blasint k, blasint n) {
  scipy_cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, x, k, y, n, 0, out, n);
}

void MultiplyByBlas(const double* x, const double* y, double* out, blasint m, blasint k,
                    blasint n) {
  scipy_cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, x, k, y, n, 0, out, n);
}

// BLAS has no integer matrices, counts in 32 bits, and refuses rows of length zero.
template <class T>
void MultiplyMatrices(const T* x, const T* y, T* out, int64_t m, int64_t k, int64_t n) {
  if constexpr (std::floating_point<T>) {
    if (k > 0 && std::max({m, k, n}) <= std::numeric_limits<blasint>::max()) {
      return MultiplyByBlas(x, y, out, m, k, n);
    }
  }
  MultiplyByLoops(x, y, out, m, k, n);
}

template <class T>
void MultiplyStacks(const T* x, const T* y, T* out, const MatmulShapes& shapes) {
  const auto& [x_batch, y_batch, batch, m, k, n] = shapes;
  // Against a single matrix, a stack is one tall matrix, and BLAS does better with one large call.
  if (ElementCount(y_batch) == 1) return MultiplyMatrices(x, y, out, ElementCount(batch) * m, k, n);
  const size_t rank = batch.size();
  Rows rows(batch, BroadcastStrides(x_batch, rank), BroadcastStrides(y_batch, rank));
  for (const Rows::Axis& row = rows.row(); !rows.done(); rows.Next()) {
    for (int64_t i = 0; i < row.length; ++i) {
      MultiplyMatrices(x + (rows.a() + i * row.a_stride) * m * k,
                       y + (rows.b() + i * row.b_stride) * k * n, out + (rows.dense() + i) * m * n,
                       m, k, n);
    }
  }
}

}  // namespace

void Matmul(const Array& x, const Array& y, const MatmulShapes& shapes, Array& out) {
  VisitNumeric(x.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() > 0) MultiplyStacks(x.data<T>(), y.data<T>(), result, shapes);
  });
}

}  // namespace axletree::kernels
