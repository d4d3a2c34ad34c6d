// Kernels that give or take bools. Their inputs broadcast to the shape of `out`.

#ifndef AXLETREE_KERNELS_COMPARISON_H_
#define AXLETREE_KERNELS_COMPARISON_H_

#include "runtime/base/array.h"

namespace axletree::kernels {

void Equal(const Array& x, const Array& y, Array& out);
void NotEqual(const Array& x, const Array& y, Array& out);
void Less(const Array& x, const Array& y, Array& out);
void LessEqual(const Array& x, const Array& y, Array& out);
void LogicalAnd(const Array& x, const Array& y, Array& out);
void LogicalOr(const Array& x, const Array& y, Array& out);
void LogicalNot(const Array& x, Array& out);
void IsInf(const Array& x, Array& out);
void IsFinite(const Array& x, Array& out);
void SignBit(const Array& x, Array& out);
void Where(const Array& condition, const Array& x, const Array& y, Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_COMPARISON_H_
