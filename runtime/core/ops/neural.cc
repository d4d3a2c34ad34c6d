// Ops of neural networks. Each works along the last axis.

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/gather.h"
#include "runtime/kernels/nn.h"

namespace axletree {
namespace {

Shapes RowsShape(const Call& call) {
  AxisIndex(-1, call.shape(0));
  return ShapeOfFirst(call);
}

Value PerRow(const char* reduction, const Value& x) {
  return Apply(reduction, {x}, {{"axes", IntList{-1}}, {"keepdims", true}});
}

Values SoftmaxGradient(const Backward& op) {
  const Value y = Apply("softmax", {op.x()});
  return {y * (op.g() - PerRow("sum", op.g() * y))};
}

Values LogSoftmaxGradient(const Backward& op) {
  return {op.g() - Apply("softmax", {op.x()}) * PerRow("sum", op.g())};
}

OpDef RowWise(const char* name, UnaryKernel kernel, GradientRule gradient) {
  OpDef def = Unary(name, kFloatTypes, kernel, gradient);
  def.shape_rule = RowsShape;
  return def;
}

Shapes NormalisedShape(const Call& call) {
  Shapes shapes = RowsShape(call);
  const PartialShape row = Shape{call.shape(0).back()};
  row.CheckAdmits(call.shape(1), "the scale");
  row.CheckAdmits(call.shape(2), "the bias");
  return shapes;
}

void Normalise(const Call& call, Outputs out) {
  kernels::LayerNorm(call.input(0), call.input(1), call.input(2), call.attrs.Get<double>("epsilon"),
                     out[0]);
}

Values LayerNormGradient(const Backward& op) {
  const Value centred = op.x() - PerRow("mean", op.x());
  const Value deviation =
      Apply("sqrt", {op.attrs.Get<double>("epsilon") + PerRow("mean", centred * centred)});
  const Value normal = centred / deviation, scaled = op.g() * op.inputs[1];
  return {(scaled - PerRow("mean", scaled) - normal * PerRow("mean", scaled * normal)) / deviation,
          SumLike(op.g() * normal, op.inputs[1]), SumLike(op.g(), op.inputs[2])};
}

OpDef LayerNorm() {
  OpDef def = Transform("layer_norm", kFloatTypes, {{"epsilon", AX_ATTR_FLOAT, 1e-5}},
                        NormalisedShape, Normalise, LayerNormGradient);
  def.inputs = {{"x", "T"}, {"scale", "T"}, {"bias", "T"}};
  return def;
}

Shapes LabelsShape(const Call& call) {
  const Shape& logits = call.shape(0);
  const PartialShape rows = Shape(logits.begin(), logits.begin() + AxisIndex(-1, logits));
  rows.CheckAdmits(call.shape(1), "input 'labels'");
  return One(Merge(rows, call.shape(1)));
}

Shapes LogitsShape(const Call& call) {
  LabelsShape(call);
  return ShapeOfFirst(call);
}

void CrossEntropy(const Call& call, Outputs out) {
  kernels::CrossEntropy(call.input(0), call.input(1), out[0]);
}
void OneHot(const Call& call, Outputs out) { kernels::OneHot(call.input(1), out[0]); }

Values CrossEntropyGradient(const Backward& op) {
  const Value miss = Apply("softmax", {op.x()}) - Apply("one_hot_like", {op.x(), op.y()});
  return {Chain(ExpandDims(op.g(), -1), miss)};
}

OpDef Labelled(const char* name, ShapeRule shape_rule, Kernel kernel, GradientRule gradient) {
  OpDef def =
      Transform(name, kFloatTypes, {TypeAttr(kIntegerTypes, "I")}, shape_rule, kernel, gradient);
  def.inputs = {{"logits", "T"}, {"labels", "I"}};
  return def;
}

}  // namespace

void AddNeuralOps(OpDefs& ops) {
  ops.push_back(RowWise("softmax", kernels::Softmax, SoftmaxGradient));
  ops.push_back(RowWise("log_softmax", kernels::LogSoftmax, LogSoftmaxGradient));
  ops.push_back(LayerNorm());
  ops.push_back(Labelled("cross_entropy", LabelsShape, CrossEntropy, CrossEntropyGradient));
  ops.push_back(Labelled("one_hot_like", LogitsShape, OneHot, nullptr));
}

}  // namespace axletree
