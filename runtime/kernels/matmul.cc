#include "runtime/kernels/matmul.h"

#include <cblas.h>

#include <algorithm>
#include <concepts>
#include <limits>

#include "runtime/kernels/loops.h"
#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"
#include "runtime/kernels/scalar.h"

namespace axletree::kernels {
namespace {

// BLAS does this many multiplications in the time that a simple loop takes for one element.
constexpr double kProductsPerCost = 16;

// A matrix within an array.
template <class T>
struct Matrix {
  T* data;
  int64_t stride;  // From one stored row to the next.
  bool is_transposed = false;

  T* at(int64_t row, int64_t column) const {
    return data + (is_transposed ? column * stride + row : row * stride + column);
  }
  Matrix From(int64_t row, int64_t column) const {
    return {at(row, column), stride, is_transposed};
  }
  CBLAS_TRANSPOSE layout() const { return is_transposed ? CblasTrans : CblasNoTrans; }
};

template <class T>
struct Product {
  Matrix<const T> x, y;
  Matrix<T> out;
  int64_t m, k, n;
};

template <class T>
void MultiplyByLoops(const Product<T>& product) {
  const auto [x, y, out, m, k, n] = product;
  for (int64_t row = 0; row < m; ++row) {
    T* __restrict totals = out.at(row, 0);
    std::fill_n(totals, n, T{0});
    for (int64_t i = 0; i < k; ++i) {
      const T factor = *x.at(row, i);
      for (int64_t column = 0; column < n; ++column) {
        totals[column] = scalar::kAdd(totals[column], scalar::kMultiply(factor, *y.at(i, column)));
      }
    }
  }
}

auto Gemm(float) { return scipy_cblas_sgemm; }
auto Gemm(double) { return scipy_cblas_dgemm; }
auto Gemm(std::complex<float>) { return scipy_cblas_cgemm; }
auto Gemm(std::complex<double>) { return scipy_cblas_zgemm; }

// BLAS takes a real factor by value, and a complex one by its address.
template <class T>
auto Factor(const T& number) {
  if constexpr (scalar::Complex<T>) {
    return &number;
  } else {
    return number;
  }
}

// On some processors without SSE4.2, such as qemu's default, OpenBLAS picks code that needs it.
bool CanUseBlas() {
#ifdef __x86_64__
  return __builtin_cpu_supports("sse4.2");
#else
  return true;
#endif
}

// BLAS has no integer matrices, and counts in 32 bits.
template <class T>
void Multiply(const Product<T>& product) {
  if constexpr (!std::integral<T>) {
    const auto& [x, y, out, m, k, n] = product;
    if (CanUseBlas() && std::max({m, k, n, x.stride, y.stride, out.stride}) <=
                            std::numeric_limits<blasint>::max()) {
      const T one = 1, zero = 0;
      return Gemm(T{})(CblasRowMajor, x.layout(), y.layout(), m, n, k, Factor(one), x.data,
                       x.stride, y.data, y.stride, Factor(zero), out.data, out.stride);
    }
  }
  MultiplyByLoops(product);
}

template <class T>
void AddTo(const T* __restrict terms, T* __restrict row, int64_t length) {
  for (int64_t i = 0; i < length; ++i) row[i] += terms[i];
}

// The thread that made the rows adds to them in place, while they are still in its cache.
template <class T>
void AddToRows(const T* bias, Matrix<T> out, int64_t m, int64_t n) {
  if constexpr (std::floating_point<T>) {
    for (int64_t row = 0; bias != nullptr && row < m; ++row)
      RunLoop<true, AddTo<T>>(bias, out.at(row, 0), n);
  }
}

// Gives each thread one tile. BLAS packs both operands of each, so squarer tiles are cheaper.
template <class T>
void MultiplyInTiles(const Product<T>& whole, const T* bias, int threads) {
  const auto& [x, y, out, m, k, n] = whole;
  const auto packed = [&](int down) { return 1.0 * m / down + 1.0 * n / (threads / down); };
  int down = threads;
  for (int choice = threads - 1; choice > 0; --choice) {
    if (threads % choice == 0 && packed(choice) < packed(down)) down = choice;
  }
  const int across = threads / down;
  const int64_t height = (m - 1) / down + 1, width = (n - 1) / across + 1;
  const double cost = 1.0 * height * width * k / kProductsPerCost;
  if (cost < kLeastCostOfRange) return Multiply(whole), AddToRows(bias, out, m, n);
  ParallelFor(threads, cost, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t row = tile / across * height, column = tile % across * width;
      if (row >= m || column >= n) continue;
      const Product<T> part = {x.From(row, 0),
                               y.From(0, column),
                               out.From(row, column),
                               std::min(height, m - row),
                               k,
                               std::min(width, n - column)};
      Multiply(part);
      AddToRows(bias != nullptr ? bias + column : nullptr, part.out, part.m, part.n);
    }
  });
}

template <class T>
void MultiplyStacks(const T* x, const T* y, const T* bias, T* out, const MatmulShapes& shapes) {
  const auto& [x_batch, y_batch, batch, m, k, n, x_is_transposed, y_is_transposed] = shapes;
  const auto product = [&](int64_t x_index, int64_t y_index, int64_t index, int64_t rows) {
    return Product<T>{{x + x_index * m * k, x_is_transposed ? m : k, x_is_transposed},
                      {y + y_index * k * n, y_is_transposed ? k : n, y_is_transposed},
                      {out + index * m * n, n},
                      rows,
                      k,
                      n};
  };
  const int threads = ThreadCount();
  const int64_t count = ElementCount(batch);
  // Against a single matrix, a stack is one tall matrix, and BLAS does better with one large call.
  if (ElementCount(y_batch) == 1 && !x_is_transposed) {
    return MultiplyInTiles(product(0, 0, 0, count * m), bias, threads);
  }
  const bool shares_out_matrices = count >= threads;
  const auto multiply_row = [&](const Row& row) {
    for (int64_t i = 0; i < row.length; ++i) {
      MultiplyInTiles(product(row.a + i * row.a_stride, row.b + i * row.b_stride, row.dense + i, m),
                      bias, shares_out_matrices ? 1 : threads);
    }
  };
  const size_t rank = batch.size();
  const Rows rows(batch, BroadcastStrides(x_batch, rank), BroadcastStrides(y_batch, rank));
  if (!shares_out_matrices) return rows.Visit(0, count, multiply_row);
  rows.VisitInParallel(1.0 * m * k * n / kProductsPerCost, multiply_row);
}

}  // namespace

template <class T>
void MultiplyMatrices(const T* x, const T* y, T* out, int64_t m, int64_t k, int64_t n,
                      int64_t out_stride) {
  Multiply<T>({{x, k}, {y, n}, {out, out_stride}, m, k, n});
}
template void MultiplyMatrices(const float*, const float*, float*, int64_t, int64_t, int64_t,
                               int64_t);
template void MultiplyMatrices(const double*, const double*, double*, int64_t, int64_t, int64_t,
                               int64_t);

void Matmul(const Array& x, const Array& y, const Array* bias, const MatmulShapes& shapes,
            Array& out) {
  Visit<kUnsignedTypes | kInexactTypes>(UnsignedOf(x.dtype()), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() == 0) return;
    const T* terms = bias != nullptr ? bias->data<T>() : nullptr;
    if (shapes.k > 0) return MultiplyStacks(x.data<T>(), y.data<T>(), terms, result, shapes);
    std::fill_n(result, out.size(), T{0});
    AddToRows<T>(terms, {result, shapes.n}, out.size() / shapes.n, shapes.n);
  });
}

}  // namespace axletree::kernels
