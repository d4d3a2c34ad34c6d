#include "runtime/core/ops/declare.h"

#include <optional>

namespace axletree {

AttrDef TypeAttr(DTypeSet allowed, const char* name) {
  return {.name = name, .kind = AX_ATTR_TYPE, .allowed_types = allowed};
}

ArgDef FixedArg(const char* name, DType dtype) { return {.name = name, .fixed_type = dtype}; }

ArgDef RealArg(const char* name) { return {.name = name, .type_attr = "T", .derive_type = RealOf}; }

size_t AxisOf(const Call& call, size_t input) {
  return AxisIndex(call.attrs.Get<int64_t>("axis"), call.shape(input));
}

Shapes One(PartialShape shape) {
  Shapes shapes;
  shapes.push_back(std::move(shape));
  return shapes;
}

Shapes ShapeOfFirst(const Call& call) { return One(call.inputs.front()->shape()); }

Shapes ShapeWithAxis(const Call& call) {
  AxisOf(call);
  return ShapeOfFirst(call);
}

Shapes ShapeOfLast(const Call& call) { return One(call.inputs.back()->shape()); }

Shapes BroadcastShape(const Call& call) {
  std::optional<Shape> shape = call.shape(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (*shape == call.shape(i)) continue;
    const Shape so_far = *std::move(shape);
    if ((shape = Broadcast(so_far, call.shape(i)))) continue;
    throw InvalidArgument("shapes ", FormatShape(so_far), " and ", FormatShape(call.shape(i)),
                          " do not broadcast");
  }
  return One(*std::move(shape));
}

Shapes DeclaredShape(const Call& call) { return One(call.attrs.Get<PartialShape>("shape")); }

OpDef Transform(const char* name, DTypeSet types, std::vector<AttrDef> attrs, ShapeRule shape_rule,
                Kernel kernel, GradientRule gradient) {
  attrs.insert(attrs.begin(), TypeAttr(types));
  return {
      .name = name,
      .inputs = {{"x", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = std::move(attrs),
      .shape_rule = shape_rule,
      .kernel = std::move(kernel),
      .gradient = gradient,
      .widens_halves = !types.contains(DType::kBool),
  };
}

OpDef Unary(const char* name, DTypeSet types, UnaryKernel kernel, GradientRule gradient) {
  const auto map = [kernel](const Call& call, Outputs out) { kernel(call.input(0), out[0]); };
  return Transform(name, types, {}, ShapeOfFirst, map, gradient);
}

OpDef Binary(const char* name, DTypeSet types, BinaryKernel kernel, GradientRule gradient) {
  const auto zip = [kernel](const Call& call, Outputs out) {
    kernel(call.input(0), call.input(1), out[0]);
  };
  OpDef def = Transform(name, types, {}, BroadcastShape, zip, gradient);
  def.inputs = {{"x1", "T"}, {"x2", "T"}};
  return def;
}

OpDef Giving(DType dtype, OpDef def) {
  def.outputs = {FixedArg("out", dtype)};
  return def;
}

OpDef AnyRank(OpDef def) {
  def.shape_rule_takes_any_rank = true;
  return def;
}

OpDef WithLike(OpDef def) {
  def.inputs.push_back({"like", "L"});
  def.attrs.push_back(TypeAttr(kAllTypes, "L"));
  return def;
}

}  // namespace axletree
