#include "runtime/core/ops/backward.h"

#include <cstdint>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/extraction.h"
#include "runtime/core/operation.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/kernels/cast.h"

namespace axletree {
namespace {

Values Trace(Context& graph, std::string_view name, std::span<const Value> inputs, AttrList attrs) {
  Operation op(graph, FindPrimitive(name));
  op.AddMissingAttrs(attrs);
  for (const Value& input : inputs) op.AddInput(input.tensor());
  Values outputs;
  for (TensorRef& output : op.Execute(SIZE_MAX)) outputs.emplace_back(graph, std::move(output));
  return outputs;
}

PartialShape RankOnly(const PartialShape& shape) {
  return shape.has_rank() ? PartialShape(Shape(shape.lengths().size(), kUnknown)) : shape;
}

Values ApplyWidened(const OpDef& def, const Backward& narrow) {
  Backward wide = narrow;
  for (Values* values : {&wide.inputs, &wide.gradients}) {
    for (Value& value : *values) value = Cast(value, WidenedType(value.dtype()));
  }
  Values results = def.gradient(wide);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = Cast(results[i], narrow.inputs[i].dtype());
  return results;
}

}  // namespace

size_t Value::rank() const {
  if (!tensor_->shape().has_rank()) {
    throw InvalidArgument("the gradient needs the ranks of the inputs; declare their shapes");
  }
  return tensor_->lengths().size();
}

Value Value::Scalar(double number) const {
  Array exact(DType::kFloat64, {});
  *exact.Allocate<double>() = number;
  const Array value = kernels::AsType(exact, dtype());
  return Trace(*graph_, "constant", {}, {{"dtype", dtype()}, {"value", value}}).front();
}

NamedAttr Backward::attr(const char* name) const {
  return {name, attrs.Lookup(name, attrs.Def(name).kind)};
}

Values ApplyToList(std::string_view op, std::span<const Value> inputs, AttrList attrs) {
  return Trace(inputs.front().graph(), op, inputs, attrs);
}

Value Apply(std::string_view op, std::initializer_list<Value> inputs, AttrList attrs) {
  return ApplyToList(op, inputs, attrs).front();
}

Value Cast(const Value& x, DType dtype) {
  return x.dtype() == dtype ? x : Apply("astype", {x}, {{"dtype", dtype}});
}

Value SumLike(const Value& x, const Value& like) { return Apply("sum_like", {x, like}); }

Value ExpandDims(const Value& x, int64_t axis) {
  return Apply("expand_dims", {x}, {{"axes", IntList{axis}}});
}

Value Conj(const Value& x) { return kComplexTypes.contains(x.dtype()) ? Apply("conj", {x}) : x; }
Value RealPart(const Value& x) { return Cast(Cast(x, RealOf(x.dtype())), x.dtype()); }

Value Chain(const Value& gradient, const Value& slope) {
  return Apply("chain", {gradient, Conj(slope)});
}

Value Only(const Value& condition, const Value& x) {
  return Apply("where", {condition, x, x.Scalar(0)});
}

Value operator-(const Value& x) { return Apply("negative", {x}); }
Value operator+(const Value& x, const Value& y) { return Apply("add", {x, y}); }
Value operator-(const Value& x, const Value& y) { return Apply("subtract", {x, y}); }
Value operator*(const Value& x, const Value& y) { return Apply("multiply", {x, y}); }
Value operator/(const Value& x, const Value& y) { return Apply("divide", {x, y}); }
Value operator+(double x, const Value& y) { return y.Scalar(x) + y; }
Value operator-(double x, const Value& y) { return y.Scalar(x) - y; }
Value operator*(double x, const Value& y) { return y.Scalar(x) * y; }

OpDefRef GradientOfPrimitive(const OpDef& def, const Call& call) {
  Context context({}, std::make_shared<Graph>());
  Graph& graph = *context.graph();
  Cut cut;
  const auto parameter = [&](DType dtype, PartialShape shape) {
    cut.inputs.push_back({graph.Add(Placeholder(dtype, std::move(shape)))});
    return Value(context, graph.Output(cut.inputs.back()));
  };
  Backward backward = {call.attrs, {}, {}};
  for (const TensorRef& input : call.inputs) {
    backward.inputs.push_back(parameter(input->dtype(), RankOnly(input->shape())));
  }
  for (DType type : def.CheckTypes(call)) {
    if (kInexactTypes.contains(type)) backward.gradients.push_back(parameter(type, {}));
  }
  if (def.gradient != nullptr && !backward.gradients.empty()) {
    for (const Value& result :
         def.widens_halves ? ApplyWidened(def, backward) : def.gradient(backward)) {
      cut.outputs.push_back(graph.Source(*result.tensor()));
    }
  }
  FunctionDefinition function = Extract(graph, cut, NeededFor(graph, cut));
  function.name = def.name + "_gradient";
  return MakeFunction(std::move(function));
}

}  // namespace axletree
