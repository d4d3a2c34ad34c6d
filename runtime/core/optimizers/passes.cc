#include "runtime/core/optimizers/passes.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace axletree {
namespace {

// A node that is placed may copy, and one with control inputs makes others wait.
bool PassesOn(const Node& node, const FunctionDefinition& function) {
  if (node.def->is_function() || !node.device.is_open() || !node.notes.control_inputs.empty()) {
    return false;
  }
  const std::string& op = node.def->name;
  if (op == "stop_gradient" || op == "identity_n") return true;
  if (op != "sum_like" && op != "broadcast_like" && op != "reshape_like") return false;
  const PartialShape& before = function.nodes[node.inputs[0].node].shapes[node.inputs[0].index];
  return before.is_complete() && node.shapes[0].is_complete() &&
         before.lengths() == node.shapes[0].lengths();
}

}  // namespace

void BypassIdentities(FunctionDefinition& function) {
  for (Node& node : function.nodes) {
    for (Edge& edge : node.inputs) {
      const Node& source = function.nodes[edge.node];
      if (PassesOn(source, function)) edge = source.inputs[edge.index];
    }
  }
}

void Prune(FunctionDefinition& function) {
  std::vector<size_t> kept = function.NeededNodes(), renumbered(function.nodes.size());
  for (size_t number = function.input_count; number-- > 0;) kept.push_back(number);
  std::vector<Node> nodes;
  for (size_t number : kept | std::views::reverse) {
    renumbered[number] = nodes.size();
    Node& node = nodes.emplace_back(std::move(function.nodes[number]));
    for (Edge& edge : node.inputs) edge.node = renumbered[edge.node];
    for (size_t& earlier : node.notes.control_inputs) earlier = renumbered[earlier];
  }
  function.nodes = std::move(nodes);
  for (Edge& edge : function.outputs) edge.node = renumbered[edge.node];
  for (size_t& number : function.effects) number = renumbered[number];
}

}  // namespace axletree
