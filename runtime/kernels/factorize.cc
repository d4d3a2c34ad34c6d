#include "runtime/kernels/factorize.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "runtime/kernels/parallel.h"

namespace axletree::kernels {
namespace {

using Complex = std::complex<double>;

constexpr int kRows = LAPACK_ROW_MAJOR;

// Chooses between the real and the complex form of a routine.
template <class T>
constexpr auto For(auto real, auto complex) {
  if constexpr (std::is_same_v<T, double>) {
    return real;
  } else {
    return complex;
  }
}

void Check(lapack_int status, const char* failure) {
  if (status == LAPACK_WORK_MEMORY_ERROR || status == LAPACK_TRANSPOSE_MEMORY_ERROR) {
    throw std::bad_alloc();
  }
  if (status != 0) throw InvalidArgument(failure);
}

// One matrix of a stack, and the places of its results.
template <class T>
struct Task {
  template <class Element = T>
  Element* out(size_t index) const {
    return reinterpret_cast<Element*>(places[index]);
  }

  int64_t number;
  lapack_int m, n;
  std::vector<T> a;  // A copy, which LAPACK may overwrite.
  double* places[3] = {};
};

template <DTypeSet kTypes = DTypeSet{DType::kFloat64, DType::kComplex128}>
void ForEachMatrix(const Array& x, Results out, auto compute) {
  const size_t rank = x.shape().size();
  const int64_t m = x.shape()[rank - 2], n = x.shape()[rank - 1];
  const int64_t count = ElementCount(ShapeView(x.shape()).first(rank - 2));
  std::vector<double*> starts;
  for (Array& result : out) starts.push_back(result.Allocate<double>());
  if (std::ranges::all_of(out, [](const Array& result) { return result.size() == 0; })) return;
  if (std::max(m * n, out[0].size() / count) > std::numeric_limits<lapack_int>::max()) {
    throw InvalidArgument("a matrix has more elements than LAPACK can count in 32 bits");
  }
  const auto doubles_of = [&](size_t i) { return out[i].size_in_bytes() / sizeof(double) / count; };
  ThreadCount();  // It turns the threads of BLAS off.
  Visit<kTypes>(x.dtype(), [&]<class T> {
    ParallelFor(count, 1000 + 1.0 * m * n * std::min(m, n), [&](int64_t begin, int64_t end) {
      for (int64_t number = begin; number < end; ++number) {
        const T* matrix = x.data<T>() + number * m * n;
        Task<T> task = {number, lapack_int(m), lapack_int(n), {matrix, matrix + m * n}};
        const bool is_finite = std::ranges::all_of(task.a, [](T a) { return a - a == T{0}; });
        for (size_t i = 0; i < out.size(); ++i) {
          task.places[i] = starts[i] + number * doubles_of(i);
          std::fill_n(task.places[i], doubles_of(i), is_finite ? 0 : NAN);
        }
        if (is_finite) compute(task);
      }
    });
  });
}

}  // namespace

void Solve(const Array& x, const Array& right_sides, Results out) {
  const lapack_int columns = right_sides.shape().back();
  ForEachMatrix(x, out, [&]<class T>(Task<T>& task) {
    const int64_t size = int64_t{task.n} * columns;
    std::copy_n(right_sides.data<T>() + task.number * size, size, task.out(0));
    std::vector<lapack_int> pivots(task.n);
    // The forms that end in "work" do not refuse a right side that holds NaN.
    const auto solve = For<T>(scipy_LAPACKE_dgesv_work, scipy_LAPACKE_zgesv_work);
    Check(solve(kRows, task.n, columns, task.a.data(), task.n, pivots.data(), task.out(0), columns),
          "the matrix is singular");
  });
}

void LogDeterminant(const Array& x, Results out) {
  ForEachMatrix(x, out, []<class T>(Task<T>& task) {
    const lapack_int n = task.n;
    std::vector<lapack_int> pivots(n);
    // The transpose has the same determinant, and reading it needs no further copy.
    const auto factor = For<T>(scipy_LAPACKE_dgetrf, scipy_LAPACKE_zgetrf);
    const bool is_singular =
        n > 0 && factor(LAPACK_COL_MAJOR, n, n, task.a.data(), n, pivots.data()) != 0;
    T& sign = *task.out(0) = is_singular ? 0 : 1;
    double& logarithm = *task.places[1] = is_singular ? -INFINITY : 0;
    for (int64_t i = 0; !is_singular && i < n; ++i) {
      const T pivot = task.a[i * n + i];
      sign *= (pivots[i] == i + 1 ? pivot : -pivot) / std::abs(pivot);
      logarithm += std::log(std::abs(pivot));
    }
  });
}

void Cholesky(const Array& x, Results out) {
  ForEachMatrix(x, out, []<class T>(Task<T>& task) {
    const int64_t n = task.n;
    Check(For<T>(scipy_LAPACKE_dpotrf, scipy_LAPACKE_zpotrf)(kRows, 'L', n, task.a.data(), n),
          "the matrix is not positive definite");
    for (int64_t row = 0; row < n; ++row)
      std::copy_n(&task.a[row * n], row + 1, task.out(0) + row * n);
  });
}

void Qr(const Array& x, Results out) {
  const int64_t columns = out[0].shape().back();
  ForEachMatrix(x, out, [&]<class T>(Task<T>& task) {
    const int64_t m = task.m, n = task.n;
    const char* failure = "the numbers are too large to factorize";
    std::vector<T> scales(n + 1);
    const auto factor = For<T>(scipy_LAPACKE_dgeqrf, scipy_LAPACKE_zgeqrf);
    if (n > 0) Check(factor(kRows, m, n, task.a.data(), n, scales.data()), failure);
    for (int64_t row = 0; row < m; ++row) {
      const T* line = task.a.data() + row * n;
      std::copy_n(line, n, task.out(0) + row * columns);
      if (row < n) std::copy(line + row, line + n, task.out(1) + row * n + row);
    }
    const auto expand = For<T>(scipy_LAPACKE_dorgqr, scipy_LAPACKE_zungqr);
    Check(expand(kRows, m, columns, n, task.out(0), columns, scales.data()), failure);
  });
}

void Svd(const Array& x, Results out) {
  ForEachMatrix(x, out, []<class T>(Task<T>& task) {
    const lapack_int m = task.m, n = task.n;
    const auto decompose = For<T>(scipy_LAPACKE_dgesdd, scipy_LAPACKE_zgesdd);
    Check(decompose(kRows, 'S', m, n, task.a.data(), n, task.places[1], task.out(0), std::min(m, n),
                    task.out(2), n),
          "the singular values did not converge");
  });
}

void Eigh(const Array& x, Results out) {
  ForEachMatrix(x, out, []<class T>(Task<T>& task) {
    const auto decompose = For<T>(scipy_LAPACKE_dsyevd, scipy_LAPACKE_zheevd);
    Check(decompose(kRows, 'V', 'L', task.n, task.a.data(), task.n, task.places[0]),
          "the eigenvalues did not converge");
    std::ranges::copy(task.a, task.out(1));
  });
}

void Eig(const Array& x, Results out) {
  ForEachMatrix<DTypeSet{DType::kComplex128}>(x, out, [](Task<Complex>& task) {
    const lapack_int n = task.n;
    Check(scipy_LAPACKE_zgeev(kRows, 'N', 'V', n, task.a.data(), n, task.out(0), nullptr, n,
                              task.out(1), n),
          "the eigenvalues did not converge");
  });
}

}  // namespace axletree::kernels
