// Functions that are made of nodes.

#ifndef AXLETREE_CORE_FUNCTION_H_
#define AXLETREE_CORE_FUNCTION_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/core/graph.h"

namespace axletree {

// Running, saving and freeing a function all recurse.
inline constexpr int kMostNestedFunctions = 64;

struct FunctionDefinition {
  // For the outputs and the effects, from the last to the first, without the inputs.
  std::vector<size_t> NeededNodes() const;

  std::string name;
  std::string description;
  std::map<std::string, std::string> attributes;

  std::vector<Node> nodes;  // Checked by a graph. The first `input_count` are placeholders.
  size_t input_count = 0;
  std::vector<Edge> outputs;
  std::vector<std::string> output_names;  // Empty to name the outputs after their nodes.
  std::vector<size_t> effects;
};

struct FunctionBody : FunctionDefinition {
  explicit FunctionBody(FunctionDefinition definition);

  Shapes InferShapes(const Call& call) const;

  // Runs the nodes that are needed in order, and drops each value after its last use.
  Tensors Run(const Call& call) const;

  // These look into the functions that it calls, too.
  int depth = 1;
  bool has_placements = false;
  bool has_callbacks = false;
  double constant_bytes = 0;  // A function that is called twice counts twice.

  mutable std::atomic<uint64_t> cached_fingerprint = 0;

 private:
  struct Step {
    size_t node;
    std::vector<size_t> last_uses;  // Slots.
  };

  size_t Slot(Edge edge) const { return first_slots_[edge.node] + edge.index; }
  void Schedule();
  void CheckInputs(const Call& call) const;

  std::vector<size_t> first_slots_ = {0};  // A slot holds one output of one node.
  std::vector<Step> steps_;
};

// The size of its value if it is a constant, and else 0.
size_t ConstantBytes(const Node& node);

OpDefRef MakeFunction(FunctionDefinition definition);

}  // namespace axletree

#endif  // AXLETREE_CORE_FUNCTION_H_
