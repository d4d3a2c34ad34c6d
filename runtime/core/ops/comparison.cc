#include "runtime/kernels/comparison.h"

#include "runtime/core/ops/declare.h"

namespace axletree {
namespace {

template <BinaryKernel kKernel>
void Swapped(const Array& x, const Array& y, Array& out) {
  kKernel(y, x, out);
}

OpDef Comparison(const char* name, DTypeSet types, BinaryKernel kernel) {
  OpDef def = Giving(DType::kBool, Binary(name, types, kernel));
  def.widens_halves = true;
  return def;
}

void Choose(const Call& call, Outputs out) {
  kernels::Where(call.input(0), call.input(1), call.input(2), out[0]);
}

Values WhereGradient(const Backward& op) {
  const Value &condition = op.inputs[0], zero = op.g().Scalar(0);
  return {condition, SumLike(Only(condition, op.g()), op.inputs[1]),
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
  ops.push_back(Comparison("less", kRealTypes, kernels::Less));
  ops.push_back(Comparison("less_equal", kRealTypes, kernels::LessEqual));
  ops.push_back(Comparison("greater", kRealTypes, Swapped<kernels::Less>));
  ops.push_back(Comparison("greater_equal", kRealTypes, Swapped<kernels::LessEqual>));
  ops.push_back(Binary("logical_and", kBoolType, kernels::LogicalAnd));
  ops.push_back(Binary("logical_or", kBoolType, kernels::LogicalOr));
  ops.push_back(Binary("logical_xor", kBoolType, kernels::NotEqual));
  ops.push_back(Unary("logical_not", kBoolType, kernels::LogicalNot));
  ops.push_back(Giving(DType::kBool, Unary("isinf", kFloatTypes, kernels::IsInf)));
  ops.push_back(Giving(DType::kBool, Unary("isfinite", kFloatTypes, kernels::IsFinite)));
  ops.push_back(Giving(DType::kBool, Unary("signbit", kFloatTypes, kernels::SignBit)));
  ops.push_back(Where());
}

}  // namespace axletree
