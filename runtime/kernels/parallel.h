// The threads that all kernels share.

#ifndef AXLETREE_KERNELS_PARALLEL_H_
#define AXLETREE_KERNELS_PARALLEL_H_

#include <cstdint>

#include "runtime/base/function_ref.h"

namespace axletree::kernels {

// Less work than this takes no longer than handing it over.
inline constexpr double kLeastCostOfRange = 32768;

// How many threads a kernel may use, its caller included. From the first call on, OpenBLAS uses
// none of its own: two pools would take turns to spin on each other's cores.
int ThreadCount();

// Calls `body(begin, end)` on ranges that cover [0, count), on several threads if that pays and
// they are free. `cost` is the work in one item, where adding two numbers is 1.
void ParallelFor(int64_t count, double cost, FunctionRef<void(int64_t, int64_t)> body);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_PARALLEL_H_
