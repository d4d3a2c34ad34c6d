#include "runtime/kernels/fourier.h"

#include <pocketfft.hpp>

#include "runtime/kernels/loops.h"

namespace axletree::kernels {

void Fourier(const Array& x, size_t axis, bool inverse, Array& out) {
  const AroundAxis around(x.shape(), axis);
  const int64_t block = around.length * around.inner;
  Visit<kComplexTypes>(x.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() == 0) return;
    constexpr ptrdiff_t kSize = sizeof(T);
    const pocketfft::stride_t strides = {block * kSize, around.inner * kSize, kSize};
    ParallelFor(around.outer, 8.0 * block, [&](int64_t begin, int64_t end) {
      const pocketfft::shape_t shape = {size_t(end - begin), size_t(around.length),
                                        size_t(around.inner)};
      pocketfft::c2c(shape, strides, strides, {1}, !inverse, x.data<T>() + begin * block,
                     result + begin * block, typename T::value_type{1});
    });
  });
}

}  // namespace axletree::kernels
