#include "runtime/kernels/comparison.h"

#include "runtime/core/ops/declare.h"

namespace axletree {
namespace {

constexpr DTypeSet kBool = {DType::kBool};

template <BinaryKernel kKernel>
void Swapped(const Array& x, const Array& y, Array& out) {
  kKernel(y, x, out);
}

OpDef Comparison(const char* name, DTypeSet types, BinaryKernel kernel) {
  OpDef def = Binary(name, types, kernel);
  def.outputs = {FixedArg("out", DType::kBool)};
  return def;
}

void Choose(const Call& call, Outputs out) {
  kernels::Where(call.input(0), call.input(1), call.input(2), out[0]);
}

Values WhereGradient(const Backward& op) {
  const Value &condition = op.inputs[0], zero = op.g().Scalar(0);
  return {condition, SumLike(Apply("where", {condition, op.g(), zero}), op.inputs[1]),
          SumLike(Apply("where", {condition, zero, op.g()}), op.inputs[2])};
}

OpDef Where() {
  OpDef def = Transform("where", kAllTypes, {}, BroadcastShape, Choose, WhereGradient);
  def.inputs = {FixedArg("condition", DType::kBool), {"x1", "T"}, {"x2", "T"}};
  return def;
}

}  // namespace

void AddComparisonOps(OpDefs& ops) {
  ops.push_back(Comparison("equal", kAllTypes, kernels::Equal));
  ops.push_back(Comparison("not_equal", kAllTypes, kernels::NotEqual));
  ops.push_back(Comparison("less", kNumericTypes, kernels::Less));
  ops.push_back(Comparison("less_equal", kNumericTypes, kernels::LessEqual));
  ops.push_back(Comparison("greater", kNumericTypes, Swapped<kernels::Less>));
  ops.push_back(Comparison("greater_equal", kNumericTypes, Swapped<kernels::LessEqual>));
  ops.push_back(Binary("logical_and", kBool, kernels::LogicalAnd));
  ops.push_back(Binary("logical_or", kBool, kernels::LogicalOr));
  ops.push_back(Binary("logical_xor", kBool, kernels::NotEqual));
  ops.push_back(Unary("logical_not", kBool, kernels::LogicalNot));
  ops.push_back(Where());
}

}  // namespace axletree
