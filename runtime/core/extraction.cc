#include "runtime/core/extraction.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

std::set<size_t> SuppliersOf(const Cut& cut) {
  std::set<size_t> suppliers;
  for (Edge edge : cut.inputs) suppliers.insert(edge.node);
  return suppliers;
}

class Extractor {
 public:
  explicit Extractor(const Graph& graph) : graph_(graph) {}

  void AddInput(Edge edge) {
    const Node& source = graph_.node(edge.node);
    const size_t number = function_.input_count++;
    if (!edges_.emplace(edge, Edge{number}).second) {
      throw InvalidArgument(Describe(edge), " is given twice as an input");
    }
    nodes_.emplace(edge.node, number);
    Node placeholder = Placeholder(source.types[edge.index], source.shapes[edge.index]);
    placeholder.notes = {source.notes.name, {}, source.notes.stack};
    function_.nodes.push_back(std::move(placeholder));
  }

  void AddNode(size_t original) {
    Node node = graph_.node(original);
    WithSubject(Concat("node '", node.notes.name, "'"), [&] {
      for (Edge& edge : node.inputs) edge = Inside(edge, "input");
      for (size_t& earlier : node.notes.control_inputs) earlier = Inside(earlier, "control input");
    });
    const size_t number = nodes_[original] = function_.nodes.size();
    for (size_t i = 0; i < node.types.size(); ++i)
      edges_.emplace(Edge{original, i}, Edge{number, i});
    function_.nodes.push_back(std::move(node));
  }

  FunctionDefinition Finish(const Cut& cut) {
    for (Edge edge : cut.outputs) function_.outputs.push_back(Inside(edge, "output"));
    for (size_t number : cut.effects) function_.effects.push_back(Inside(number, "effect"));
    return std::move(function_);
  }

 private:
  std::string Describe(size_t number) const {
    return Concat("'", graph_.node(number).notes.name, "'");
  }
  std::string Describe(Edge edge) const {
    return Concat("'", graph_.node(edge.node).notes.name, ":", edge.index, "'");
  }

  template <class Key>
  Key Find(const std::map<Key, Key>& known, Key key, const char* role) const {
    if (const auto found = known.find(key); found != known.end()) return found->second;
    throw InvalidArgument(role, " ", Describe(key), " is neither in the body nor an input");
  }
  Edge Inside(Edge edge, const char* role) const { return Find(edges_, edge, role); }
  size_t Inside(size_t number, const char* role) const { return Find(nodes_, number, role); }

  const Graph& graph_;
  FunctionDefinition function_;
  std::map<Edge, Edge> edges_;  // From the graph's numbering to the function's.
  std::map<size_t, size_t> nodes_;
};

}  // namespace

std::vector<size_t> AllButInputs(const Graph& graph, const Cut& cut) {
  const std::set<size_t> suppliers = SuppliersOf(cut);
  std::vector<size_t> body;
  for (size_t number = 0, count = graph.size(); number < count; ++number) {
    const Node& node = graph.node(number);
    if (!suppliers.contains(number)) {
      body.push_back(number);
    } else if (node.types.size() != 1) {
      throw InvalidArgument("node '", node.notes.name, "' supplies an input but has ",
                            node.types.size(), " outputs; list the body");
    }
  }
  return body;
}

std::vector<size_t> NeededFor(const Graph& graph, const Cut& cut) {
  const std::set<size_t> suppliers = SuppliersOf(cut);
  const std::set<Edge> inputs(cut.inputs.begin(), cut.inputs.end());
  std::set<size_t> due;
  const auto need = [&](const std::vector<Edge>& edges, const std::vector<size_t>& numbers) {
    for (Edge edge : edges) {
      if (!inputs.contains(edge)) due.insert(edge.node);
    }
    for (size_t number : numbers) {
      if (!suppliers.contains(number)) due.insert(number);
    }
  };
  need(cut.outputs, cut.effects);
  std::vector<size_t> body;
  while (!due.empty()) {
    const Node& node = graph.node(body.emplace_back(due.extract(--due.end()).value()));
    need(node.inputs, node.notes.control_inputs);
  }
  return body;
}

FunctionDefinition Extract(const Graph& graph, const Cut& cut, std::vector<size_t> body) {
  std::ranges::sort(body);
  body.erase(std::unique(body.begin(), body.end()), body.end());
  Extractor extractor(graph);
  for (Edge edge : cut.inputs) extractor.AddInput(edge);
  for (size_t number : body) extractor.AddNode(number);
  return extractor.Finish(cut);
}

}  // namespace axletree
