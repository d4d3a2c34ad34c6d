#include <iterator>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/kernels/reduce.h"

namespace axletree {
namespace {

using ReductionKernel = void (*)(const Array&, ShapeView, Array&);

// For each axis of the input, whether it is reduced.
std::vector<bool> ReducedAxes(const Call& call) {
  const int64_t rank = std::ssize(call.shape(0));
  std::vector<bool> reduced(rank);
  for (int64_t axis : call.attrs.Get<IntList>("axes")) {
    if (axis < -rank || axis >= rank) {
      throw InvalidArgument("shape ", FormatShape(call.shape(0)), " has no axis ", axis);
    }
    const int64_t index = axis < 0 ? axis + rank : axis;
    if (reduced[index]) throw InvalidArgument("axis ", index, " is given twice");
    reduced[index] = true;
  }
  return reduced;
}

Shape ShapeAfter(const Call& call, bool keepdims) {
  const std::vector<bool> reduced = ReducedAxes(call);
  Shape shape;
  for (size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis] || keepdims) shape.push_back(reduced[axis] ? 1 : call.shape(0)[axis]);
  }
  return shape;
}

Shapes ReducedShape(const Call& call) {
  return {ShapeAfter(call, call.attrs.Get<bool>("keepdims"))};
}

// No elements have a sum, but they have no greatest or least.
Shapes NonEmptyReducedShape(const Call& call) {
  const std::vector<bool> reduced = ReducedAxes(call);
  for (size_t axis = 0; axis < reduced.size(); ++axis) {
    if (reduced[axis] && call.shape(0)[axis] == 0) {
      throw InvalidArgument("axis ", axis, " of shape ", FormatShape(call.shape(0)), " is empty");
    }
  }
  return ReducedShape(call);
}

OpDef Reduction(const char* name, DTypeSet types, Shapes (*shape_rule)(const Call&),
                ReductionKernel kernel) {
  const auto reduce = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), ShapeAfter(call, /*keepdims=*/true), out[0]);
  };
  return {
      .name = name,
      .inputs = {{"x", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(types), {"axes", AX_ATTR_INT_LIST}, {"keepdims", AX_ATTR_BOOL, false}},
      .shape_rule = shape_rule,
      .kernel = reduce,
  };
}

}  // namespace

std::vector<OpDef> ReductionOps() {
  return {
      Reduction("sum", kNumericTypes, ReducedShape, kernels::Sum),
      Reduction("prod", kNumericTypes, ReducedShape, kernels::Prod),
      Reduction("mean", kFloatTypes, ReducedShape, kernels::Mean),
      Reduction("max", kNumericTypes, NonEmptyReducedShape, kernels::Max),
      Reduction("min", kNumericTypes, NonEmptyReducedShape, kernels::Min),
  };
}

}  // namespace axletree
