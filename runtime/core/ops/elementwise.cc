#include "runtime/kernels/elementwise.h"

#include <optional>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"

namespace axletree {
namespace {

using UnaryKernel = void (*)(const Array&, Array&);
using BinaryKernel = void (*)(const Array&, const Array&, Array&);

Shapes CommonShape(const Call& call) {
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (call.shape(i) == call.shape(0)) continue;
    throw InvalidArgument("input ", i, " has shape ", FormatShape(call.shape(i)), ", expected ",
                          FormatShape(call.shape(0)));
  }
  return {call.shape(0)};
}

Shapes BroadcastShape(const Call& call) {
  std::optional<Shape> shape = Broadcast(call.shape(0), call.shape(1));
  if (!shape) {
    throw InvalidArgument("shapes ", FormatShape(call.shape(0)), " and ",
                          FormatShape(call.shape(1)), " do not broadcast");
  }
  return {*std::move(shape)};
}

OpDef Unary(const char* name, DTypeSet types, UnaryKernel kernel) {
  return {
      .name = name,
      .inputs = {{"x", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(types)},
      .shape_rule = CommonShape,
      .kernel = [kernel](const Call& call, Outputs out) { kernel(call.input(0), out[0]); },
  };
}

OpDef Binary(const char* name, DTypeSet types, BinaryKernel kernel, ArgDef output = {"out", "T"}) {
  return {
      .name = name,
      .inputs = {{"x1", "T"}, {"x2", "T"}},
      .outputs = {std::move(output)},
      .attrs = {TypeAttr(types)},
      .shape_rule = BroadcastShape,
      .kernel = [kernel](const Call& call,
                         Outputs out) { kernel(call.input(0), call.input(1), out[0]); },
  };
}

OpDef Comparison(const char* name, BinaryKernel kernel) {
  return Binary(name, kAllTypes, kernel, {.name = "out", .fixed_type = DType::kBool});
}

OpDef AsType() {
  OpDef def = Unary("astype", kAllTypes, kernels::Cast);
  def.outputs = {{"out", "dtype"}};
  def.attrs.push_back({"dtype", AX_ATTR_TYPE});
  return def;
}

void AddAll(const Call& call, Outputs out) {
  out[0] = call.input(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const Array so_far = out[0];
    kernels::Add(so_far, call.input(i), out[0]);
  }
}

OpDef AddN() {
  return {
      .name = "add_n",
      .inputs = {{.name = "inputs", .type_attr = "T", .length_attr = "N"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(kNumericTypes), {"N", AX_ATTR_INT}},
      .shape_rule = CommonShape,
      .kernel = AddAll,
  };
}

}  // namespace

std::vector<OpDef> ElementwiseOps() {
  return {
      Unary("negative", kNumericTypes, kernels::Negative),
      Unary("abs", kNumericTypes, kernels::Abs),
      Binary("add", kNumericTypes, kernels::Add),
      Binary("subtract", kNumericTypes, kernels::Subtract),
      Binary("multiply", kNumericTypes, kernels::Multiply),
      Binary("divide", kFloatTypes, kernels::Divide),
      Binary("floor_divide", kNumericTypes, kernels::FloorDivide),
      Binary("remainder", kNumericTypes, kernels::Remainder),
      Binary("pow", kNumericTypes, kernels::Pow),
      Comparison("equal", kernels::Equal),
      Comparison("not_equal", kernels::NotEqual),
      AsType(),
      AddN(),
  };
}

}  // namespace axletree
