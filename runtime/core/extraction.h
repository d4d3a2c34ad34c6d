// Copying part of a graph into a function.

#ifndef AXLETREE_CORE_EXTRACTION_H_
#define AXLETREE_CORE_EXTRACTION_H_

#include <vector>

#include "runtime/core/function.h"

namespace axletree {

// What crosses the border of the part.
struct Cut {
  auto operator<=>(const Cut&) const = default;

  std::vector<Edge> inputs;
  std::vector<Edge> outputs;
  std::vector<size_t> effects;
};

// Two choices of a body: every node but those that supply the inputs, and only what is needed.
std::vector<size_t> AllButInputs(const Graph& graph, const Cut& cut);
std::vector<size_t> NeededFor(const Graph& graph, const Cut& cut);

// The result has no name yet.
FunctionDefinition Extract(const Graph& graph, const Cut& cut, std::vector<size_t> body);

}  // namespace axletree

#endif  // AXLETREE_CORE_EXTRACTION_H_
