#include "runtime/core/ops/declare.h"
#include "runtime/kernels/reduce.h"

namespace axletree {
namespace {

using ReductionKernel = void (*)(const Array&, ShapeView, Array&);

std::vector<bool> ReducedAxes(const Call& call) {
  return AxisMask(call.attrs.Get<IntList>("axes"), call.shape(0));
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
  return One(ShapeAfter(call, call.attrs.Get<bool>("keepdims")));
}

// No elements have a sum, but they have no greatest or least.
void CheckNotEmpty(ShapeView shape, size_t axis) {
  if (shape[axis] == 0) {
    throw InvalidArgument("axis ", axis, " of shape ", FormatShape(shape), " is empty");
  }
}

Shapes NonEmptyReducedShape(const Call& call) {
  const std::vector<bool> reduced = ReducedAxes(call);
  for (size_t axis = 0; axis < reduced.size(); ++axis) {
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

// Ties share evenly.
Values ExtremeGradient(const Backward& op, const char* extreme) {
  const Value wins = Cast(Apply("equal", {op.x(), Reduced(op, extreme, op.x())}), op.x().dtype());
  return {KeptGradient(op) * (wins / Reduced(op, "sum", wins))};
}
Values MaxGradient(const Backward& op) { return ExtremeGradient(op, "max"); }
Values MinGradient(const Backward& op) { return ExtremeGradient(op, "min"); }

// The product of the other elements, without dividing by zero. A single zero among them is kept as
// a factor, so that the second derivative is right too.
Values ProdGradient(const Backward& op) {
  const Value &x = op.x(), zero = x.Scalar(0), one = x.Scalar(1);
  const auto of_others = [&](const Value& terms) { return Reduced(op, "sum", terms) - terms; };
  const Value is_zero = Apply("equal", {x, zero});
  const Value nonzero = Apply("where", {is_zero, one, x});
  const Value other_zeros = of_others(Cast(is_zero, x.dtype()));
  const Value factor = Apply(
      "where", {Apply("equal", {other_zeros, one}), of_others(Apply("where", {is_zero, x, zero})),
                Cast(Apply("equal", {other_zeros, zero}), x.dtype())});
  return {KeptGradient(op) * factor * (Reduced(op, "prod", nonzero) / nonzero)};
}

OpDef Reduction(const char* name, DTypeSet types, ShapeRule shape_rule, ReductionKernel kernel,
                GradientRule gradient) {
  const auto reduce = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), ShapeAfter(call, /*keepdims=*/true), out[0]);
  };
  return Transform(name, types, {{"axes", AX_ATTR_INT_LIST}, {"keepdims", AX_ATTR_BOOL, false}},
                   shape_rule, reduce, gradient);
}

size_t SearchedAxis(const Call& call) {
  return AxisIndex(call.attrs.Get<int64_t>("axis"), call.shape(0));
}

Shapes SearchedShape(const Call& call) {
  Shape shape = call.shape(0);
  CheckNotEmpty(shape, SearchedAxis(call));
  shape.erase(shape.begin() + SearchedAxis(call));
  return One(shape);
}

OpDef Search(const char* name, void (*kernel)(const Array&, size_t, Array&)) {
  const auto search = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), SearchedAxis(call), out[0]);
  };
  OpDef def =
      Transform(name, kNumericTypes, {{"axis", AX_ATTR_INT}}, SearchedShape, search, nullptr);
  def.outputs = {FixedArg("out", DType::kInt64)};
  return def;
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
  def.shape_rule_takes_any_rank = true;
  return WithLike(def);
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
  OpDef def = Transform("size", kAllTypes, {{"axes", AX_ATTR_INT_LIST}}, scalar, count, nullptr);
  def.outputs = {FixedArg("out", DType::kInt64)};
  return def;
}

}  // namespace

void AddReductionOps(OpDefs& ops) {
  ops.push_back(Reduction("sum", kNumericTypes, ReducedShape, kernels::Sum, SumGradient));
  ops.push_back(Reduction("prod", kNumericTypes, ReducedShape, kernels::Prod, ProdGradient));
  ops.push_back(Reduction("mean", kFloatTypes, ReducedShape, kernels::Mean, MeanGradient));
  ops.push_back(Reduction("max", kNumericTypes, NonEmptyReducedShape, kernels::Max, MaxGradient));
  ops.push_back(Reduction("min", kNumericTypes, NonEmptyReducedShape, kernels::Min, MinGradient));
  ops.push_back(Search("argmax", kernels::ArgMax));
  ops.push_back(Search("argmin", kernels::ArgMin));
  ops.push_back(SumLikeOp());
  ops.push_back(Size());
}

}  // namespace axletree
