#include "runtime/core/optimizers/passes.h"

#include <algorithm>
#include <utility>

namespace axletree {
namespace {

// A node that is placed may copy. One with further inputs, of either kind, makes those run.
bool PassesOn(const Node& node) {
  if (node.def->is_function() || !node.device.is_open() || !node.notes.control_inputs.empty()) {
    return false;
  }
  return node.inputs.size() == 1 &&
         (node.def->name == "stop_gradient" || node.def->name == "identity_n");
}

// Keeps these nodes, in this order.
void Reorder(FunctionDefinition& function, const std::vector<size_t>& order) {
  std::vector<size_t> renumbered(function.nodes.size());
  std::vector<Node> nodes;
  for (size_t number : order) {
    renumbered[number] = nodes.size();
    Node& node = nodes.emplace_back(std::move(function.nodes[number]));
    for (Edge& edge : node.inputs) edge.node = renumbered[edge.node];
    for (size_t& earlier : node.notes.control_inputs) earlier = renumbered[earlier];
  }
  function.nodes = std::move(nodes);
  for (Edge& edge : function.outputs) edge.node = renumbered[edge.node];
  for (size_t& number : function.effects) number = renumbered[number];
}

}  // namespace

void BypassIdentities(FunctionDefinition& function) {
  for (Node& node : function.nodes) {
    for (Edge& edge : node.inputs) {
      const Node& source = function.nodes[edge.node];
      if (PassesOn(source)) edge = source.inputs[edge.index];
    }
  }
}

void Prune(FunctionDefinition& function) {
  std::vector<size_t> kept = function.NeededNodes();
  for (size_t number = function.input_count; number-- > 0;) kept.push_back(number);
  std::ranges::reverse(kept);
  Reorder(function, kept);
}

std::vector<Node> LiftConstants(FunctionDefinition& function, size_t most_bytes) {
  std::vector<Node> lifted;
  std::vector<size_t> inputs, rest;
  for (size_t number = 0; number < function.nodes.size(); ++number) {
    Node& node = function.nodes[number];
    const bool lifts = ConstantBytes(node) > most_bytes && node.notes.control_inputs.empty() &&
                       std::ranges::count(function.effects, number) == 0;
    (lifts || number < function.input_count ? inputs : rest).push_back(number);
    if (!lifts) continue;
    lifted.push_back(node);
    node = Placeholder(node.types[0], node.shapes[0]);
    node.notes.name = lifted.back().notes.name;
    node.types = lifted.back().types;
    node.shapes = lifted.back().shapes;
  }
  function.input_count = inputs.size();
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  Reorder(function, inputs);
  return lifted;
}

void RestoreConstants(FunctionDefinition& function, std::vector<Node> lifted) {
  function.input_count -= lifted.size();
  std::ranges::move(lifted, function.nodes.begin() + function.input_count);
}

}  // namespace axletree
