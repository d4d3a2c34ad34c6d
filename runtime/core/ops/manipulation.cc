// Ops that keep or repeat every element, in another shape.

#include <algorithm>

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/copy.h"

namespace axletree {
namespace {

// In the shape that "reshape" asks for, besides -1 for what is left over.
constexpr int64_t kKeepLength = -2;

const IntList& AxesOf(const Call& call) { return call.attrs.Get<IntList>("axes"); }

void Share(const Call& call, Outputs out) { out[0].ShareElements(call.input(0)); }

Values ReshapeGradient(const Backward& op) { return {Apply("reshape_like", {op.g(), op.x()})}; }

Error CannotReshape(ShapeView from, ShapeView to) {
  return InvalidArgument("cannot give shape ", FormatShape(from), " the shape ", FormatInts(to));
}

Shapes Reshaped(const Call& call) {
  const Shape& wanted = call.attrs.Get<IntList>("shape");
  const PartialShape x = call.inputs[0]->shape();
  // Kept lengths cancel, whether they are known or not.
  Shape from = x.lengths(), to = wanted, shape = wanted;
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] != kKeepLength) continue;
    if (x.has_rank() && axis >= from.size()) throw CannotReshape(x.lengths(), wanted);
    shape[axis] = x.has_rank() ? std::exchange(from[axis], 1) : kUnknown;
    to[axis] = 1;
  }
  PartialShape(to).Check();
  const auto left_over = std::ranges::find(wanted, -1);
  if (std::erase(to, -1) > 1) throw InvalidArgument("shape ", FormatInts(wanted), " has two -1s");
  if (!x.has_rank() || !IsComplete(from)) return One(shape);
  const int64_t size = ElementCount(from), taken = ElementCount(to);
  if (left_over == wanted.end() ? size != taken : taken == 0 || size % taken != 0) {
    throw CannotReshape(x.lengths(), wanted);
  }
  if (left_over != wanted.end()) shape[left_over - wanted.begin()] = size / taken;
  return One(shape);
}

Shapes ReshapedLike(const Call& call) {
  const PartialShape x = call.inputs[0]->shape(), like = call.inputs[1]->shape();
  if (x.is_complete() && like.is_complete() &&
      ElementCount(x.lengths()) != ElementCount(like.lengths())) {
    throw CannotReshape(x.lengths(), like.lengths());
  }
  return One(like);
}

Shapes Expanded(const Call& call) {
  Shape shape(call.shape(0).size() + AxesOf(call).size(), kUnknown);
  const Axes is_new = AxisMask(AxesOf(call), shape);
  auto next = call.shape(0).begin();
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = is_new[axis] ? 1 : *next++;
  return One(shape);
}

Shapes Squeezed(const Call& call) {
  const Shape& x = call.shape(0);
  const Axes is_dropped = AxisMask(AxesOf(call), x);
  Shape shape;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (!is_dropped[axis]) {
      shape.push_back(x[axis]);
    } else if (!Compatible(x[axis], 1)) {
      throw InvalidArgument("axis ", axis, " of shape ", FormatShape(x), " is not of length 1");
    }
  }
  return One(shape);
}

std::vector<size_t> Order(const IntList& axes, ShapeView shape) {
  AxisMask(axes, shape);
  if (axes.size() != shape.size()) {
    throw InvalidArgument("axes ", FormatInts(axes), " are not all of shape ", FormatShape(shape));
  }
  std::vector<size_t> order;
  for (int64_t axis : axes) order.push_back(AxisIndex(axis, shape));
  return order;
}

Shapes Permuted(const Call& call) {
  Shape shape;
  for (size_t axis : Order(AxesOf(call), call.shape(0))) shape.push_back(call.shape(0)[axis]);
  return One(shape);
}

void Permute(const Call& call, Outputs out) {
  kernels::Permute(call.input(0), Order(AxesOf(call), call.shape(0)), out[0]);
}

Values PermuteGradient(const Backward& op) {
  const IntList& axes = op.attrs.Get<IntList>("axes");
  const std::vector<size_t> order = Order(axes, Shape(axes.size(), kUnknown));
  IntList inverse(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  return {Apply("permute_dims", {op.g()}, {{"axes", inverse}})};
}

Shapes Broadcasted(const PartialShape& from, const PartialShape& to) {
  if (from.has_rank() && to.has_rank() && !BroadcastsTo(from.lengths(), to.lengths())) {
    throw InvalidArgument("shape ", from, " does not broadcast to ", to);
  }
  return One(to);
}

Shapes BroadcastedTo(const Call& call) {
  const Shape& shape = call.attrs.Get<IntList>("shape");
  CheckShape(shape, 1);
  return Broadcasted(call.inputs[0]->shape(), shape);
}

Shapes BroadcastedLike(const Call& call) {
  return Broadcasted(call.inputs[0]->shape(), call.inputs[1]->shape());
}

void Repeat(const Call& call, Outputs out) {
  if (call.input(0).size() == out[0].size()) return Share(call, out);
  kernels::CopyBroadcast(call.input(0).data<void>(), call.shape(0), out[0]);
}

Values RepeatGradient(const Backward& op) { return {SumLike(op.g(), op.x())}; }

Shapes Ensured(const Call& call) {
  const Shapes& declared = call.attrs.Get<Shapes>("shapes");
  if (declared.size() != call.inputs.size()) {
    throw InvalidArgument(declared.size(), " shape(s) for ", call.inputs.size(), " input(s)");
  }
  Shapes shapes;
  for (size_t i = 0; i < declared.size(); ++i) {
    declared[i].CheckAdmits(call.inputs[i]->shape(), Concat("input ", i));
    shapes.push_back(Merge(declared[i], call.inputs[i]->shape()));
  }
  return shapes;
}

Shapes InputShapes(const Call& call) {
  Shapes shapes;
  for (const TensorRef& input : call.inputs) shapes.push_back(input->shape());
  return shapes;
}

void Forward(const Call& call, Outputs out) {
  for (size_t i = 0; i < out.size(); ++i) out[i] = call.input(i);
}

Values ForwardGradient(const Backward& op) {
  Values results;
  auto next = op.gradients.begin();
  for (const Value& input : op.inputs) {
    if (input.dtype() == DType::kResource) break;
    results.push_back(kInexactTypes.contains(input.dtype()) ? *next++ : input);
  }
  return results;
}

OpDef PassThrough(const char* name, ShapeRule shape_rule, std::vector<AttrDef> attrs = {}) {
  attrs.insert(attrs.begin(), {"T", AX_ATTR_TYPE_LIST});
  return {
      .name = name,
      .inputs = {{.name = "inputs", .types_attr = "T"}},
      .outputs = {{.name = "outputs", .types_attr = "T"}},
      .attrs = std::move(attrs),
      .shape_rule = shape_rule,
      .shape_rule_takes_any_rank = true,
      .kernel = Forward,
      .gradient = ForwardGradient,
  };
}

}  // namespace

void AddManipulationOps(OpDefs& ops) {
  const std::vector<AttrDef> shape = {{"shape", AX_ATTR_INT_LIST}};
  const std::vector<AttrDef> axes = {{"axes", AX_ATTR_INT_LIST}};
  const DTypeSet any = kAllTypes;
  ops.push_back(AnyRank(Transform("reshape", any, shape, Reshaped, Share, ReshapeGradient)));
  ops.push_back(
      AnyRank(WithLike(Transform("reshape_like", any, {}, ReshapedLike, Share, ReshapeGradient))));
  ops.push_back(Transform("expand_dims", any, axes, Expanded, Share, ReshapeGradient));
  ops.push_back(Transform("squeeze", any, axes, Squeezed, Share, ReshapeGradient));
  ops.push_back(Transform("permute_dims", any, axes, Permuted, Permute, PermuteGradient));
  ops.push_back(
      AnyRank(Transform("broadcast_to", any, shape, BroadcastedTo, Repeat, RepeatGradient)));
  ops.push_back(AnyRank(
      WithLike(Transform("broadcast_like", any, {}, BroadcastedLike, Repeat, RepeatGradient))));
  ops.push_back(Transform("stop_gradient", any, {}, ShapeOfFirst, Share, nullptr));
  // A parallel device sums its components. Any other device is a group of one. The op counts as
  // stateful because its result depends on more than its input.
  ops.push_back(
      Transform("cross_sum", kNumericTypes, {}, ShapeOfFirst, Share,
                [](const Backward& op) -> Values { return {Apply("cross_sum", {op.g()})}; }));
  ops.back().is_stateful = true;
  ops.push_back(PassThrough("identity_n", InputShapes));
  ops.push_back(PassThrough("ensure_shapes", Ensured, {{"shapes", AX_ATTR_SHAPE_LIST}}));
}

}  // namespace axletree
