#include "runtime/core/ops/stateful.h"
#include "runtime/core/resources/variable.h"

namespace axletree {
namespace {

void Make(const Call& call, Outputs out) {
  if (call.inputs.size() > 1) throw InvalidArgument("a variable has at most one initial value");
  const auto variable = std::make_shared<Variable>(call.attrs.Get<DType>("dtype"),
                                                   call.attrs.Get<PartialShape>("shape"));
  if (!call.inputs.empty()) variable->Assign(call.input(0));
  out[0] = ShareResource(call, variable);
}

void Read(const Call& call, Outputs out) {
  out[0] = ExpectedResource<Variable>(call.attrs, call.input(0)).Read();
  call.attrs.Get<PartialShape>("shape").CheckAdmits(out[0].shape(), "the value");
}

void Assign(const Call& call, Outputs out) {
  ResourceIn<Variable>(call.input(0)).Assign(out[0] = call.input(1).Frozen());
}

void AssignAdd(const Call& call, Outputs out) {
  out[0] = ResourceIn<Variable>(call.input(0)).Add(call.input(1));
}

// It gives the new value.
OpDef Update(const char* name, DTypeSet types, Kernel kernel) {
  OpDef def = Stateful(name, {"out", "T"}, {TypeAttr(types)}, ShapeOfLast, std::move(kernel));
  def.inputs.push_back({"value", "T"});
  return def;
}

}  // namespace

void AddVariableOps(OpDefs& ops) {
  ops.push_back(ResourceMaker("variable", {"initial_types", AX_ATTR_TYPE_LIST, TypeList()}, Make));
  ops.back().inputs = {{.name = "initial", .types_attr = "initial_types"}};
  ops.push_back(Stateful("read_variable", {"out", "dtype"}, ContentAttrs(), DeclaredShape, Read));
  ops.back().gradient = [](const Backward& op) { return op.gradients; };
  ops.push_back(Update("assign_variable", kAllTypes, Assign));
  ops.push_back(Update("assign_add_variable", kNumericTypes, AssignAdd));
}

}  // namespace axletree
