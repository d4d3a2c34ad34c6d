#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/kernels/copy.h"

namespace axletree {
namespace {

Shapes RequestedShape(const Call& call) {
  const Shape& target = call.attrs.Get<IntList>("shape");
  if (Broadcast(call.shape(0), target) != target) {
    throw InvalidArgument("shape ", FormatShape(call.shape(0)), " does not broadcast to ",
                          FormatShape(target));
  }
  return {target};
}

void Repeat(const Call& call, Outputs out) {
  kernels::CopyBroadcast(call.input(0).data<void>(), call.shape(0), out[0]);
}

OpDef BroadcastTo() {
  return {
      .name = "broadcast_to",
      .inputs = {{"x", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(kAllTypes), {"shape", AX_ATTR_INT_LIST}},
      .shape_rule = RequestedShape,
      .kernel = Repeat,
  };
}

Shapes InputShapes(const Call& call) {
  Shapes shapes;
  for (size_t i = 0; i < call.inputs.size(); ++i) shapes.push_back(call.shape(i));
  return shapes;
}

void Forward(const Call& call, Outputs out) {
  for (size_t i = 0; i < out.size(); ++i) out[i] = call.input(i);
}

OpDef IdentityN() {
  return {
      .name = "identity_n",
      .inputs = {{.name = "inputs", .types_attr = "T"}},
      .outputs = {{.name = "outputs", .types_attr = "T"}},
      .attrs = {{"T", AX_ATTR_TYPE_LIST}},
      .shape_rule = InputShapes,
      .kernel = Forward,
  };
}

}  // namespace

std::vector<OpDef> ManipulationOps() { return {BroadcastTo(), IdentityN()}; }

}  // namespace axletree
