#include "runtime/core/ops/declare.h"
#include "runtime/kernels/reduce.h"

namespace axletree {
namespace {

using ReductionKernel = void (*)(const Array&, ShapeView, Array&);

Axes ReducedAxes(const Call& call) {
  return AxisMask(call.attrs.Get<IntList>("axes"), call.shape(0));
}

Shape ShapeAfter(const Call& call, bool keepdims) {
  const Axes reduced = ReducedAxes(call);
  Shape shape;
  shape.reserve(keepdims ? call.shape(0).size() : 0);
  for (size_t axis = 0; axis < call.shape(0).size(); ++axis) {
    if (!reduced[axis] || keepdims) shape.push_back(reduced[axis] ? 1 : call.shape(0)[axis]);
  }
  return shape;
}

Shapes ReducedShape(const Call& call) {
  return One(ShapeAfter(call, call.attrs.Get<bool>("keepdims")));
}

// No elements have a sum, but they have no greatest or least.
void CheckNotEmpty(ShapeView shape, size_t axis) {
  if (shape[axis] == 0) {
    throw InvalidArgument("axis ", axis, " of shape ", FormatShape(shape), " is empty");
  }
}

Shapes NonEmptyReducedShape(const Call& call) {
  const Axes reduced = ReducedAxes(call);
  for (size_t axis = 0; axis < call.shape(0).size(); ++axis) {
    if (reduced[axis]) CheckNotEmpty(call.shape(0), axis);
  }
  return ReducedShape(call);
}

// Both of these keep the reduced axes, so they broadcast against the input.
Value Reduced(const Backward& op, const char* reduction, const Value& x) {
  return Apply(reduction, {x}, {op.attr("axes"), {"keepdims", true}});
}
Value KeptGradient(const Backward& op) {
  if (op.attrs.Get<bool>("keepdims")) return op.g();
  return Apply("expand_dims", {op.g()}, {op.attr("axes")});
}

Values SumGradient(const Backward& op) {
  return {Apply("broadcast_like", {KeptGradient(op), op.x()})};
}

Values MeanGradient(const Backward& op) {
  const Value count = Cast(Apply("size", {op.x()}, {op.attr("axes")}), op.x().dtype());
  return {Apply("broadcast_like", {KeptGradient(op) / count, op.x()})};
}

// Ties share evenly. Where the extreme is NaN, the NaNs are what ties.
Values ExtremeGradient(const Backward& op, const char* extreme) {
  const Value& x = op.x();
  const Value wins = Apply(
      "logical_or", {Apply("equal", {x, Reduced(op, extreme, x)}), Apply("not_equal", {x, x})});
  return {Only(wins, KeptGradient(op) / Reduced(op, "sum", Cast(wins, x.dtype())))};
}
Values MaxGradient(const Backward& op) { return ExtremeGradient(op, "max"); }
Values MinGradient(const Backward& op) { return ExtremeGradient(op, "min"); }

// An element's slope is the product of those before it and those after it. Dividing the whole
// product by the element instead would fail where that is zero, infinite or out of range.
Values ProdGradient(const Backward& op) {
  Value rest = op.x(), slope = Apply("broadcast_like", {rest.Scalar(1), rest});
  for (int64_t axis : op.attrs.Get<IntList>("axes")) {
    for (bool reverse : {false, true}) {
      slope = slope * Apply("cumulative_prod", {rest},
                            {{"axis", axis}, {"reverse", reverse}, {"exclusive", true}});
    }
    rest = Apply("prod", {rest}, {{"axes", IntList{axis}}, {"keepdims", true}});
  }
  return {Chain(KeptGradient(op), slope)};
}

OpDef Reduction(const char* name, DTypeSet types, ShapeRule shape_rule, ReductionKernel kernel,
                GradientRule gradient) {
  const auto reduce = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), ShapeAfter(call, /*keepdims=*/true), out[0]);
  };
  return Transform(name, types, {{"axes", AX_ATTR_INT_LIST}, {"keepdims", AX_ATTR_BOOL, false}},
                   shape_rule, reduce, gradient);
}

Shapes SearchedShape(const Call& call) {
  Shape shape = call.shape(0);
  CheckNotEmpty(shape, AxisOf(call));
  shape.erase(shape.begin() + AxisOf(call));
  return One(shape);
}

OpDef Search(const char* name, void (*kernel)(const Array&, size_t, Array&)) {
  const auto search = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), AxisOf(call), out[0]);
  };
  return Giving(DType::kInt64, Transform(name, kRealTypes, {{"axis", AX_ATTR_INT}}, SearchedShape,
                                         search, nullptr));
}

Shapes UnbroadcastShape(const Call& call) {
  const PartialShape x = call.inputs[0]->shape(), like = call.inputs[1]->shape();
  if (x.has_rank() && like.has_rank() && !BroadcastsTo(like.lengths(), x.lengths())) {
    throw InvalidArgument("shape ", x, " does not sum to ", like);
  }
  return One(like);
}

void Unbroadcast(const Call& call, Outputs out) {
  if (call.input(0).size() == out[0].size()) return out[0].ShareElements(call.input(0));
  Shape kept = out[0].shape();
  kept.insert(kept.begin(), call.shape(0).size() - kept.size(), 1);
  kernels::Sum(call.input(0), kept, out[0]);
}

OpDef SumLikeOp() {
  OpDef def = Transform(
      "sum_like", kNumericTypes, {}, UnbroadcastShape, Unbroadcast,
      [](const Backward& op) -> Values { return {Apply("broadcast_like", {op.g(), op.x()})}; });
  return AnyRank(WithLike(def));
}

// How many elements each result of a reduction comes from.
OpDef Size() {
  const auto scalar = [](const Call& call) {
    ReducedAxes(call);
    return One(Shape());
  };
  const auto count = [](const Call& call, Outputs out) {
    int64_t& size = *out[0].Allocate<int64_t>() = 1;
    for (int64_t axis : call.attrs.Get<IntList>("axes")) {
      size *= call.shape(0)[AxisIndex(axis, call.shape(0))];
    }
  };
  return Giving(DType::kInt64,
                Transform("size", kAllTypes, {{"axes", AX_ATTR_INT_LIST}}, scalar, count, nullptr));
}

}  // namespace

void AddReductionOps(OpDefs& ops) {
  ops.push_back(Reduction("sum", kNumericTypes, ReducedShape, kernels::Sum, SumGradient));
  ops.push_back(Reduction("prod", kNumericTypes, ReducedShape, kernels::Prod, ProdGradient));
  ops.push_back(Reduction("mean", kInexactTypes, ReducedShape, kernels::Mean, MeanGradient));
  ops.push_back(Reduction("max", kRealTypes, NonEmptyReducedShape, kernels::Max, MaxGradient));
  ops.push_back(Reduction("min", kRealTypes, NonEmptyReducedShape, kernels::Min, MinGradient));
  ops.push_back(Giving(DType::kInt64, Reduction("wide_sum", kBoolType | kIntegerTypes, ReducedShape,
                                                kernels::WideSum, nullptr)));
  ops.push_back(Reduction("any", kBoolType, ReducedShape, kernels::Any, nullptr));
  ops.push_back(Reduction("all", kBoolType, ReducedShape, kernels::All, nullptr));
  ops.push_back(Search("argmax", kernels::ArgMax));
  ops.push_back(Search("argmin", kernels::ArgMin));
  ops.push_back(SumLikeOp());
  ops.push_back(Size());
}

}  // namespace axletree
