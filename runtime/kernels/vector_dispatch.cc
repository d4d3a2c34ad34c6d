#include "runtime/kernels/vector_math.h"

namespace axletree::kernels {

const VectorKernels& BestVectorKernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool is_wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                         __builtin_cpu_supports("avx512dq");
    return is_wide ? kAvx512 : kAvx2;
  }
#endif
  return kBaseline;
}

}  // namespace axletree::kernels
