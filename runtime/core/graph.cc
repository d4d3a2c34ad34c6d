#include "runtime/core/graph.h"

#include <atomic>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"

namespace axletree {
namespace {

std::atomic<uint64_t> graphs_made = 0;

void CheckSignatureIsFixed(const Node& node) {
  for (const auto& [name, value] : node.attrs.SetValues()) {
    if (value.kind() != AX_ATTR_SYMBOL) continue;
    const ax_attr_kind kind = node.attrs.Def(name).kind;
    bool decides = kind == AX_ATTR_TYPE || kind == AX_ATTR_TYPE_LIST;
    for (const ArgDef& arg : node.def->inputs) decides |= arg.length_attr == name;
    if (decides) throw InvalidArgument("attribute '", name, "' cannot be left open");
  }
}

}  // namespace

Node::Node(OpDefRef op) : def(std::move(op)), attrs(def->attrs) {}
Node::Node(const Node&) = default;
Node::Node(Node&&) noexcept = default;
Node& Node::operator=(Node&&) noexcept = default;
Node::~Node() = default;

Node Placeholder(DType dtype, PartialShape shape) {
  Node node(FindPrimitive("placeholder"));
  node.attrs.Set("dtype", dtype);
  node.attrs.Set("shape", shape);
  node.types = {dtype};
  node.shapes = {std::move(shape)};
  return node;
}

bool IsPlaceholder(const Node& node) { return node.def == FindPrimitive("placeholder"); }

std::string UniqueNames::Claim(const std::string& wanted) {
  const auto [entry, is_new] = last_suffix_.try_emplace(wanted);
  if (is_new) return wanted;
  while (true) {
    std::string numbered = Concat(wanted, "_", ++entry->second);
    if (last_suffix_.try_emplace(numbered).second) return numbered;
  }
}

Graph::Graph() : id_(++graphs_made) {}

size_t Graph::Add(Node node) {
  WithSubject(node.def->name, [&] {
    Tensors inputs;
    for (Edge edge : node.inputs) inputs.push_back(Output(edge));
    for (size_t number : node.notes.control_inputs) this->node(number);
    if (node.attrs.has_symbols()) CheckSignatureIsFixed(node);
    const Call call = {node.attrs, inputs};
    node.types = node.def->CheckTypes(call);
    node.shapes = node.def->InferShapes(call, node.types.size());
  });
  const std::lock_guard lock(mutex_);
  node.notes.name = names_.Claim(node.notes.name.empty() ? node.def->name : node.notes.name);
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

size_t Graph::size() const {
  const std::lock_guard lock(mutex_);
  return nodes_.size();
}

const Node& Graph::node(size_t number) const {
  const std::lock_guard lock(mutex_);
  if (number >= nodes_.size()) {
    throw OutOfRange("there is no node ", number, " among ", nodes_.size());
  }
  return nodes_[number];
}

TensorRef Graph::Output(Edge edge) const {
  const Node& source = node(edge.node);
  if (edge.index >= source.types.size()) {
    throw OutOfRange("node '", source.notes.name, "' has no output ", edge.index, " among ",
                     source.types.size());
  }
  return Tensor::Of(source.types[edge.index], {id_, edge, source.shapes[edge.index]});
}

Edge Graph::Source(const Tensor& tensor) const {
  const Traced* traced = tensor.traced();
  if (traced == nullptr) {
    throw InvalidArgument("a graph takes only traced tensors; make this one a constant");
  }
  if (traced->graph != id_) throw InvalidArgument("a tensor was traced in another graph");
  return traced->edge;
}

}  // namespace axletree
