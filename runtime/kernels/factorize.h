// Kernels on LAPACK, for stacks of matrices of float64 or complex128. Where an input matrix holds a
// number that is not finite, all of its results are NaN.

#ifndef AXLETREE_KERNELS_FACTORIZE_H_
#define AXLETREE_KERNELS_FACTORIZE_H_

#include <span>

#include "runtime/base/array.h"

namespace axletree::kernels {

using Results = std::span<Array>;

// Each fills the results that are named beside it.
void Solve(const Array& x, const Array& right_sides, Results out);  // The solutions.
void LogDeterminant(const Array& x, Results out);  // The sign, and the logarithm of the magnitude.
void Cholesky(const Array& x, Results out);        // The lower factor.
void Qr(const Array& x, Results out);    // Q, with as many columns as its shape asks for, and R.
void Svd(const Array& x, Results out);   // The reduced U, the singular values, and V's adjoint.
void Eigh(const Array& x, Results out);  // The eigenvalues, and the eigenvectors as columns.
void Eig(const Array& x, Results out);   // The same for any complex matrix.

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_FACTORIZE_H_
