#include "runtime/core/ops/declare.h"
#include "runtime/kernels/elementwise.h"

namespace axletree {
namespace {

// Undoes the broadcasting of both inputs.
Values ForBoth(const Backward& op, const Value& dx, const Value& dy) {
  return {SumLike(dx, op.x()), SumLike(dy, op.y())};
}

Value Indicator(const char* comparison, const Value& x, const Value& y) {
  return Cast(Apply(comparison, {x, y}), x.dtype());
}

Values NegativeGradient(const Backward& op) { return {-op.g()}; }
Values AbsGradient(const Backward& op) { return {op.g() * Apply("sign", {op.x()})}; }
Values AddGradient(const Backward& op) { return ForBoth(op, op.g(), op.g()); }
Values SubtractGradient(const Backward& op) { return ForBoth(op, op.g(), -op.g()); }

Values ReluGradient(const Backward& op) {
  const Value zero = op.x().Scalar(0);
  return {Apply("where", {Apply("greater", {op.x(), zero}), op.g(), zero})};
}

Values MultiplyGradient(const Backward& op) {
  return ForBoth(op, op.g() * op.y(), op.g() * op.x());
}

Values DivideGradient(const Backward& op) {
  const Value dx = op.g() / op.y();
  return ForBoth(op, dx, -dx * (op.x() / op.y()));
}

Values RemainderGradient(const Backward& op) {
  return ForBoth(op, op.g(), -op.g() * Apply("floor_divide", {op.x(), op.y()}));
}

// At a base of zero the formulas would multiply zero by infinity, where the limit is zero.
Values PowGradient(const Backward& op) {
  const Value &x = op.x(), &y = op.y(), zero = x.Scalar(0), one = x.Scalar(1);
  const Value x_is_zero = Apply("equal", {x, zero});
  const Value both_are_zero = Apply("logical_and", {x_is_zero, Apply("equal", {y, zero})});
  const Value lowered = Apply("pow", {x, Apply("where", {both_are_zero, one, y - one})});
  const Value logarithm = Apply("log", {Apply("where", {x_is_zero, one, x})});
  return ForBoth(op, op.g() * y * lowered, op.g() * Apply("pow", {x, y}) * logarithm);
}

// A tie is shared evenly.
Values ChoiceGradient(const Backward& op, const char* x_wins) {
  const Value share = Indicator(x_wins, op.x(), op.y()) + 0.5 * Indicator("equal", op.x(), op.y());
  return ForBoth(op, op.g() * share, op.g() * (1 - share));
}
Values MaximumGradient(const Backward& op) { return ChoiceGradient(op, "greater"); }
Values MinimumGradient(const Backward& op) { return ChoiceGradient(op, "less"); }

OpDef AsType() {
  OpDef def = Unary("astype", kAllTypes, kernels::Cast,
                    [](const Backward& op) -> Values { return {Cast(op.g(), op.x().dtype())}; });
  def.outputs = {{"out", "dtype"}};
  def.attrs.push_back({"dtype", AX_ATTR_TYPE});
  return def;
}

Shapes CommonShape(const Call& call) {
  PartialShape shape = call.shape(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    shape.CheckAdmits(call.shape(i), Concat("input ", i));
    shape = Merge(shape, call.shape(i));
  }
  return One(shape);
}

void AddAll(const Call& call, Outputs out) {
  out[0] = call.input(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const Array so_far = out[0];
    kernels::Add(so_far, call.input(i), out[0]);
  }
}

OpDef AddN() {
  OpDef def = Transform("add_n", kNumericTypes, {{"N", AX_ATTR_INT}}, CommonShape, AddAll,
                        [](const Backward& op) { return Values(op.inputs.size(), op.g()); });
  def.inputs = {{.name = "inputs", .type_attr = "T", .length_attr = "N"}};
  return def;
}

}  // namespace

void AddArithmeticOps(OpDefs& ops) {
  ops.push_back(Unary("negative", kNumericTypes, kernels::Negative, NegativeGradient));
  ops.push_back(Unary("abs", kNumericTypes, kernels::Abs, AbsGradient));
  ops.push_back(Unary("sign", kNumericTypes, kernels::Sign));
  ops.push_back(Unary("relu", kNumericTypes, kernels::Relu, ReluGradient));
  ops.push_back(Binary("add", kNumericTypes, kernels::Add, AddGradient));
  ops.push_back(Binary("subtract", kNumericTypes, kernels::Subtract, SubtractGradient));
  ops.push_back(Binary("multiply", kNumericTypes, kernels::Multiply, MultiplyGradient));
  ops.push_back(Binary("divide", kFloatTypes, kernels::Divide, DivideGradient));
  ops.push_back(Binary("floor_divide", kNumericTypes, kernels::FloorDivide));
  ops.push_back(Binary("remainder", kNumericTypes, kernels::Remainder, RemainderGradient));
  ops.push_back(Binary("pow", kNumericTypes, kernels::Pow, PowGradient));
  ops.push_back(Binary("maximum", kNumericTypes, kernels::Maximum, MaximumGradient));
  ops.push_back(Binary("minimum", kNumericTypes, kernels::Minimum, MinimumGradient));
  ops.push_back(AsType());
  ops.push_back(AddN());
}

}  // namespace axletree
