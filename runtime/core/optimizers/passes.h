// The built-in passes.

#ifndef AXLETREE_CORE_OPTIMIZERS_PASSES_H_
#define AXLETREE_CORE_OPTIMIZERS_PASSES_H_

#include "runtime/core/function.h"

namespace axletree {

// Makes consumers read the input of a node that is known to pass it on unchanged.
void BypassIdentities(FunctionDefinition& function);

// Removes the nodes that neither an output nor an effect needs.
void Prune(FunctionDefinition& function);

// Turns larger constants into further inputs, and back. Weights are thus never serialised.
std::vector<Node> LiftConstants(FunctionDefinition& function, size_t most_bytes);
void RestoreConstants(FunctionDefinition& function, std::vector<Node> lifted);

}  // namespace axletree

#endif  // AXLETREE_CORE_OPTIMIZERS_PASSES_H_
