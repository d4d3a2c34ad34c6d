#ifndef AXLETREE_KERNELS_MATMUL_H_
#define AXLETREE_KERNELS_MATMUL_H_

#include <cstdint>

#include "runtime/base/array.h"

namespace axletree::kernels {

// Stacks of m-by-k and k-by-n matrices, whose own shapes broadcast to `batch`.
struct MatmulShapes {
  ShapeView x_batch;
  ShapeView y_batch;
  Shape batch;
  int64_t m;
  int64_t k;
  int64_t n;

  // Whether the matrices are stored with their axes swapped.
  bool x_is_transposed;
  bool y_is_transposed;
};

// `bias` is null, or a vector of floats that is added to each row of the products.
void Matmul(const Array& x, const Array& y, const Array* bias, const MatmulShapes& shapes,
            Array& out);

// Multiplies two dense matrices of floats on the calling thread. No length may be zero.
template <class T>
void MultiplyMatrices(const T* x, const T* y, T* out, int64_t m, int64_t k, int64_t n,
                      int64_t out_stride);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_MATMUL_H_
