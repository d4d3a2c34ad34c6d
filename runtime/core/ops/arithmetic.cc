#include "runtime/core/ops/declare.h"
#include "runtime/kernels/cast.h"
#include "runtime/kernels/elementwise.h"
#include "runtime/kernels/maths.h"

namespace axletree {
namespace {

// Undoes the broadcasting of both inputs.
Values ForBoth(const Backward& op, const Value& dx, const Value& dy) {
  return {SumLike(dx, op.x()), SumLike(dy, op.y())};
}

Values BySlopes(const Backward& op, const Value& by_x, const Value& by_y) {
  return ForBoth(op, Chain(op.g(), by_x), Chain(op.g(), by_y));
}

Values NegativeGradient(const Backward& op) { return {-op.g()}; }
Values AddGradient(const Backward& op) { return ForBoth(op, op.g(), op.g()); }
Values SubtractGradient(const Backward& op) { return ForBoth(op, op.g(), -op.g()); }
Values MultiplyGradient(const Backward& op) { return BySlopes(op, op.y(), op.x()); }

Values ChainGradient(const Backward& op) {
  return ForBoth(op, Chain(op.g(), op.y()), Apply("chain", {Conj(op.x()), op.g()}));
}

// The direction of `x` from zero, where it has none.
Value Direction(const Value& x, const Value& length) {
  const Value is_zero = Apply("equal", {length, length.Scalar(0)});
  return x / Cast(Apply("where", {is_zero, length.Scalar(1), length}), x.dtype());
}

Values AbsGradient(const Backward& op) {
  const Value& x = op.x();
  const bool is_real = x.dtype() == op.g().dtype();
  const Value direction = is_real ? Apply("sign", {x}) : Direction(x, Apply("abs", {x}));
  return {Chain(Cast(op.g(), x.dtype()), Conj(direction))};
}

Values ReluGradient(const Backward& op) {
  return {Only(Apply("greater", {op.x(), op.x().Scalar(0)}), op.g())};
}

Values DivideGradient(const Backward& op) {
  const Value dx = Chain(op.g(), op.y().Scalar(1) / op.y());
  return ForBoth(op, dx, -Chain(dx, op.x() / op.y()));
}

Values RemainderGradient(const Backward& op) {
  return ForBoth(op, op.g(), -Chain(op.g(), Apply("floor_divide", {op.x(), op.y()})));
}

// At a base of zero the formulas would multiply zero by infinity, where the limit is zero.
Values PowGradient(const Backward& op) {
  const Value &x = op.x(), &y = op.y(), zero = x.Scalar(0), one = x.Scalar(1);
  const Value x_is_zero = Apply("equal", {x, zero});
  const Value both_are_zero = Apply("logical_and", {x_is_zero, Apply("equal", {y, zero})});
  const Value lowered = Apply("pow", {x, Apply("where", {both_are_zero, one, y - one})});
  const Value logarithm = Apply("log", {Apply("where", {x_is_zero, one, x})});
  return BySlopes(op, y * lowered, Apply("pow", {x, y}) * logarithm);
}

// A tie is shared evenly.
Values ChoiceGradient(const Backward& op, const char* x_loses, const char* y_loses) {
  const auto where = [&](const char* comparison, const Value& then, const Value& otherwise) {
    return Apply("where", {Apply(comparison, {op.x(), op.y()}), then, otherwise});
  };
  const Value share = where("equal", 0.5 * op.g(), op.g()), zero = op.g().Scalar(0);
  return ForBoth(op, where(x_loses, zero, share), where(y_loses, zero, share));
}
Values MaximumGradient(const Backward& op) { return ChoiceGradient(op, "less", "greater"); }
Values MinimumGradient(const Backward& op) { return ChoiceGradient(op, "greater", "less"); }

Values Atan2Gradient(const Backward& op) {
  const Value length = Apply("hypot", {op.x(), op.y()});
  return BySlopes(op, op.y() / length / length, -op.x() / length / length);
}

Values HypotGradient(const Backward& op) {
  const Value length = Apply("hypot", {op.x(), op.y()});
  return BySlopes(op, Direction(op.x(), length), Direction(op.y(), length));
}

// Two equal infinities have no difference, and share the gradient as other ties do.
Values LogAddExpGradient(const Backward& op) {
  const Value &x = op.x(), &y = op.y();
  const Value has_none = Apply("logical_and", {Apply("equal", {x, y}), Apply("isinf", {x})});
  const Value lead = Apply("where", {has_none, x.Scalar(0), x - y});
  return BySlopes(op, Apply("sigmoid", {lead}), Apply("sigmoid", {-lead}));
}

Values CopySignGradient(const Backward& op) {
  const Value slope = Apply("sign", {op.x()}) * Apply("copysign", {op.y().Scalar(1), op.y()});
  return {SumLike(Chain(op.g(), slope), op.x())};
}

Values NextAfterGradient(const Backward& op) { return {SumLike(op.g(), op.x())}; }

// It equals "minimum" of "maximum", also in its gradient, but goes through memory only once.
OpDef Clip() {
  const auto clip = [](const Call& call, Outputs out) {
    kernels::Clip(call.input(0), call.attrs.Get<double>("low"), call.attrs.Get<double>("high"),
                  out[0]);
  };
  const auto gradient = [](const Backward& op) -> Values {
    const Value &x = op.x(), low = x.Scalar(op.attrs.Get<double>("low")),
                high = x.Scalar(op.attrs.Get<double>("high"));
    const Value by_raised =
        MinimumGradient({op.attrs, {Apply("maximum", {x, low}), high}, op.gradients})[0];
    return {MaximumGradient({op.attrs, {x, low}, {by_raised}})[0]};
  };
  return Transform("clip", kFloatTypes, {{"low", AX_ATTR_FLOAT}, {"high", AX_ATTR_FLOAT}},
                   ShapeOfFirst, clip, gradient);
}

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
  ops.back().outputs = {RealArg("out")};
  ops.push_back(Unary("sign", kRealTypes, kernels::Sign));
  ops.push_back(Unary("relu", kRealTypes, kernels::Relu, ReluGradient));
  ops.push_back(Binary("add", kNumericTypes, kernels::Add, AddGradient));
  ops.push_back(Binary("subtract", kNumericTypes, kernels::Subtract, SubtractGradient));
  ops.push_back(Binary("multiply", kNumericTypes, kernels::Multiply, MultiplyGradient));
  ops.push_back(Binary("chain", kInexactTypes, kernels::Chain, ChainGradient));
  ops.push_back(Binary("divide", kInexactTypes, kernels::Divide, DivideGradient));
  ops.push_back(Binary("floor_divide", kRealTypes, kernels::FloorDivide));
  ops.push_back(Binary("remainder", kRealTypes, kernels::Remainder, RemainderGradient));
  ops.push_back(Binary("pow", kNumericTypes, kernels::Pow, PowGradient));
  ops.push_back(Binary("maximum", kRealTypes, kernels::Maximum, MaximumGradient));
  ops.push_back(Binary("minimum", kRealTypes, kernels::Minimum, MinimumGradient));
  ops.push_back(Binary("atan2", kFloatTypes, kernels::Atan2, Atan2Gradient));
  ops.push_back(Binary("hypot", kFloatTypes, kernels::Hypot, HypotGradient));
  ops.push_back(Binary("logaddexp", kFloatTypes, kernels::LogAddExp, LogAddExpGradient));
  ops.push_back(Binary("copysign", kFloatTypes, kernels::CopySign, CopySignGradient));
  ops.push_back(
      Binary("nextafter", kFloatTypes - kHalfTypes, kernels::NextAfter, NextAfterGradient));
  ops.push_back(Binary("bitwise_and", kIntegerTypes, kernels::BitwiseAnd));
  ops.push_back(Binary("bitwise_or", kIntegerTypes, kernels::BitwiseOr));
  ops.push_back(Binary("bitwise_xor", kIntegerTypes, kernels::BitwiseXor));
  ops.push_back(Binary("bitwise_left_shift", kIntegerTypes, kernels::ShiftLeft));
  ops.push_back(Binary("bitwise_right_shift", kIntegerTypes, kernels::ShiftRight));
  ops.push_back(Unary("bitwise_invert", kIntegerTypes, kernels::BitwiseInvert));
  ops.push_back(Clip());
  ops.push_back(AsType());
  ops.push_back(AddN());
}

}  // namespace axletree
