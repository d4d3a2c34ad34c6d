// Ops that bring values into being.

#include <numeric>

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/random.h"

namespace axletree {
namespace {

OpDef Source(const char* name, DTypeSet types, AttrDef attr, ShapeRule shape_rule, Kernel kernel) {
  return {
      .name = name,
      .inputs = {},
      .outputs = {{"out", "dtype"}},
      .attrs = {TypeAttr(types, "dtype"), std::move(attr)},
      .shape_rule = shape_rule,
      .shape_rule_takes_any_rank = true,
      .kernel = std::move(kernel),
  };
}

Shapes PlaceholderShape(const Call& call) {
  if (call.context != nullptr) throw InvalidArgument("it has no value, and serves only in a graph");
  return DeclaredShape(call);
}

Shapes ConstantShape(const Call& call) {
  const Array& value = call.attrs.Get<Array>("value");
  if (const DType dtype = call.attrs.Get<DType>("dtype"); dtype != value.dtype()) {
    throw InvalidArgument("the value is ", value.dtype(), ", expected ", dtype);
  }
  return One(value.shape());
}

void Constant(const Call& call, Outputs out) { out[0] = call.attrs.Get<Array>("value"); }

Shapes RequestedShape(const Call& call) {
  const Shape& shape = call.attrs.Get<IntList>("shape");
  CheckShape(shape, 1);
  return One(shape);
}

OpDef Filled(const char* name, DTypeSet types, Kernel kernel) {
  return Source(name, types, {"shape", AX_ATTR_INT_LIST}, RequestedShape, std::move(kernel));
}

void Count(const Call&, Outputs out) {
  int64_t* numbers = out[0].Allocate<int64_t>();
  std::iota(numbers, numbers + out[0].size(), int64_t{0});
}

Shapes AxisShape(const Call& call) { return One(Shape{call.shape(0)[AxisOf(call)]}); }

// The numbers depend only on the key, so these ops have no state.
OpDef Random(const char* name, DTypeSet types, Kernel kernel) {
  OpDef def = Filled(name, types, std::move(kernel));
  def.inputs = {FixedArg("key", DType::kInt64)};
  return def;
}

template <UnaryKernel kKernel>
void Draw(const Call& call, Outputs out) {
  kKernel(call.input(0), out[0]);
}

void DrawIntegers(const Call& call, Outputs out) {
  const int64_t low = call.attrs.Get<int64_t>("low"), high = call.attrs.Get<int64_t>("high");
  if (low >= high) throw InvalidArgument("no integer is from ", low, " to below ", high);
  kernels::RandomIntegers(call.input(0), low, high, out[0]);
}

}  // namespace

void AddSourceOps(OpDefs& ops) {
  constexpr DTypeSet kInt64 = {DType::kInt64}, kWideFloats = kFloatTypes - kHalfTypes;
  ops.push_back(Source("placeholder", kAllTypesAndResource,
                       {"shape", AX_ATTR_SHAPE, PartialShape()}, PlaceholderShape, nullptr));
  ops.push_back(Source("constant", kAllTypes, {"value", AX_ATTR_TENSOR}, ConstantShape, Constant));
  ops.push_back(Filled("iota", kInt64, Count));
  ops.push_back(Giving(DType::kInt64, Transform("positions", kAllTypes, {{"axis", AX_ATTR_INT}},
                                                AxisShape, Count, nullptr)));
  ops.push_back(Random("random_uniform", kWideFloats, Draw<kernels::RandomUniform>));
  ops.push_back(Random("random_normal", kWideFloats, Draw<kernels::RandomNormal>));
  ops.push_back(Random("random_permutation", kInt64, Draw<kernels::RandomPermutation>));
  ops.push_back(Random("random_integers", kInt64, DrawIntegers));
  ops.back().attrs.insert(ops.back().attrs.end(), {{"low", AX_ATTR_INT}, {"high", AX_ATTR_INT}});
}

}  // namespace axletree
