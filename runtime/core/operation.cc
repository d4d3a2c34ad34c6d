#include "runtime/core/operation.h"

#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/backward.h"
#include "runtime/core/placement.h"
#include "runtime/core/run_scope.h"

namespace axletree {
namespace {

const ArgDef& FindArg(std::span<const ArgDef> args, const char* side, std::string_view name) {
  for (const ArgDef& arg : args) {
    if (arg.name == name) return arg;
  }
  throw InvalidArgument("there is no ", side, " '", name, "'");
}

void InferFromList(const ArgDef& arg, const Tensors& members, Attrs& attrs) {
  if (!arg.is_list()) throw InvalidArgument("input '", arg.name, "' is not a list");
  TypeList types;
  for (const TensorRef& member : members) types.push_back(member->dtype());
  if (!arg.types_attr.empty()) return attrs.SetIfMissing(arg.types_attr, std::move(types));
  if (types.empty()) throw InvalidArgument("input '", arg.name, "' needs at least one tensor");
  attrs.SetIfMissing(arg.length_attr, static_cast<int64_t>(types.size()));
  if (!arg.type_attr.empty()) attrs.SetIfMissing(arg.type_attr, types.front());
}

Graph& GraphOf(const Context& context) {
  if (context.graph() == nullptr) {
    throw InvalidArgument("only an op in a graph has a node, control inputs or a stack");
  }
  return *context.graph();
}

}  // namespace

Operation::Operation(Context& context, OpDefRef def) : context_(context), call_(std::move(def)) {
  inputs_.reserve(call_.def->inputs.size());
  context_.AttachOp();
}

Operation::Operation(Context& graph, size_t node)
    : context_(graph),
      call_(GraphOf(graph).node(node)),
      wanted_device_(ToString(call_.device)),
      node_(node),
      inferring_(false) {
  for (Edge edge : std::exchange(call_.inputs, {})) inputs_.push_back(GraphOf(graph).Output(edge));
  context_.AttachOp();
}

Operation::~Operation() { context_.DetachOp(); }

void Operation::Reset(std::string_view name) {
  call_ = Node(context_.library().Find(name));
  inputs_.clear();
  SetDevice("");
  is_cancelled_ = nullptr;
  node_.reset();
  next_arg_ = 0;
  inferring_ = true;
}

NodeNotes& Operation::notes() { return const_cast<NodeNotes&>(std::as_const(*this).notes()); }

const NodeNotes& Operation::notes() const {
  GraphOf(context_);
  return call_.notes;
}

size_t Operation::node() const {
  GraphOf(context_);
  if (!node_) throw FailedPrecondition("the op has not been executed, so it has no node");
  return *node_;
}

void Operation::SetDevice(std::string_view device) {
  call_.device = DeviceName::Parse(device);
  wanted_device_ = ToString(call_.device);
  placed_ = nullptr;
}

void Operation::AddInput(TensorRef input) {
  if (inferring_ && NextArg().is_list()) inferring_ = false;
  if (inferring_) {
    const ArgDef& arg = NextArg();
    if (!arg.type_attr.empty()) attrs().SetIfMissing(arg.type_attr, input->dtype());
    ++next_arg_;
  }
  inputs_.push_back(std::move(input));
}

void Operation::AddInputList(const Tensors& inputs) {
  if (inferring_) {
    InferFromList(NextArg(), inputs, attrs());
    ++next_arg_;
  }
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
}

void Operation::AddMissingAttrs(std::span<const NamedAttr> added) {
  Attrs merged = attrs();
  for (const auto& [name, value] : added) merged.SetIfMissing(name, value);
  attrs() = std::move(merged);
}

int64_t Operation::InputLength(std::string_view name) const {
  return FindArg(def()->inputs, "input", name).Length(attrs());
}

int64_t Operation::OutputLength(std::string_view name) const {
  return FindArg(def()->outputs, "output", name).Length(attrs());
}

OpDefRef Operation::Gradient() const {
  if (!def()->is_function()) return GradientOfPrimitive(*def(), {attrs(), inputs_});
  return call_.gradient ? call_.gradient : context_.library().GradientOf(def());
}

Tensors Operation::Execute(size_t capacity) {
  const Call call = {attrs(), inputs_, &context_, &call_.device};
  const TypeList output_types = WithSubject(name(), [&] {
    TypeList types = OutputTypes();
    if (types.size() > capacity) {
      throw InvalidArgument("there is room for ", capacity, " of ", types.size(), " output(s)");
    }
    if (context_.graph() != nullptr) return types;
    if (attrs().has_symbols()) throw InvalidArgument("only a traced op can have a symbol");
    placed_ = context_.Place(def(), call);
    return types;
  });
  if (context_.graph() != nullptr) return Trace();
  if (is_cancelled_ == nullptr) return context_.Execute(def(), call, output_types, placed_);
  const RunScope scope(0, is_cancelled_.get());
  RunScope::CheckCurrent();
  return RunOn(placed_, def(), call, output_types);
}

Tensors Operation::Trace() {
  Graph& graph = *context_.graph();
  Node node = call_;
  WithSubject(name(), [&] {
    for (const TensorRef& input : inputs_) node.inputs.push_back(graph.Source(*input));
  });
  node_ = graph.Add(std::move(node));
  Tensors outputs(graph.node(*node_).types.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = graph.Output({*node_, i});
  return outputs;
}

const ArgDef& Operation::NextArg() const {
  if (next_arg_ == def()->inputs.size()) {
    throw InvalidArgument("too many inputs; expected ", def()->inputs.size());
  }
  return def()->inputs[next_arg_];
}

}  // namespace axletree
