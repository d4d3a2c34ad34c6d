// Loops that use the widest vectors that the processor has.

#ifndef AXLETREE_KERNELS_VECTOR_MATH_H_
#define AXLETREE_KERNELS_VECTOR_MATH_H_

#include <cstdint>
#include <type_traits>

namespace axletree::kernels {

// The functions of one real number.
enum RealFunction {
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kLog2,
  kLog10,
  kSqrt,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kSigmoid,
  kGelu,
  kFloor,
  kCeil,
  kTrunc,
  kRound,
  kRealFunctionCount,
};

template <class T>
struct VectorMath {
  using Loop = void (*)(const T* x, T* out, int64_t length);
  // An input advances by its stride, which is 0 or 1.
  using PairLoop = void (*)(const T* x, int64_t x_stride, const T* y, int64_t y_stride, T* out,
                            int64_t length);

  Loop functions[kRealFunctionCount];
  PairLoop atan2, pow;

  // These take one row, which is not empty.
  Loop softmax, log_softmax;
  void (*layer_norm)(const T* x, const T* scale, const T* bias, T epsilon, T* out, int64_t length);
};

struct VectorKernels {
  VectorMath<float> float32;
  VectorMath<double> float64;
};

extern const VectorKernels kBaseline, kAvx2, kAvx512;

const VectorKernels& BestVectorKernels();

template <class T>
const VectorMath<T>& BestVectorMath() {
  if constexpr (std::is_same_v<T, float>) {
    return BestVectorKernels().float32;
  } else {
    return BestVectorKernels().float64;
  }
}

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_VECTOR_MATH_H_
