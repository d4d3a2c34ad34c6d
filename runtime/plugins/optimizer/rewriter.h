#ifndef AXLETREE_PLUGINS_OPTIMIZER_REWRITER_H_
#define AXLETREE_PLUGINS_OPTIMIZER_REWRITER_H_

#include <cstddef>

#include "axletree/context.h"
#include "axletree/optimizer_plugin.h"

namespace axletree_optimizer {

// Copies a function node by node. A node whose inputs are all known becomes a constant, and one
// that equals an earlier one becomes that. `evaluator` computes the constants.
void Rewrite(ax_context* evaluator, const void* graph, size_t size, const ax_optimizer_job* job,
             ax_buffer* rewritten);

}  // namespace axletree_optimizer

#endif  // AXLETREE_PLUGINS_OPTIMIZER_REWRITER_H_
