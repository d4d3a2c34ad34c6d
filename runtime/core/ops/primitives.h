// The ops that every context has. Each family declares its own in one file.

#ifndef AXLETREE_CORE_OPS_PRIMITIVES_H_
#define AXLETREE_CORE_OPS_PRIMITIVES_H_

#include <string_view>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

// Null if there is none of that name.
OpDefRef FindPrimitive(std::string_view name);

// Each adds the ops of its family.
using OpDefs = std::vector<OpDef>;
void AddArithmeticOps(OpDefs& ops);
void AddComparisonOps(OpDefs& ops);
void AddComplexOps(OpDefs& ops);
void AddControlFlowOps(OpDefs& ops);
void AddFactorizationOps(OpDefs& ops);
void AddIndexingOps(OpDefs& ops);
void AddLinalgOps(OpDefs& ops);
void AddManipulationOps(OpDefs& ops);
void AddMathsOps(OpDefs& ops);
void AddNeuralOps(OpDefs& ops);
void AddQueueOps(OpDefs& ops);
void AddReductionOps(OpDefs& ops);
void AddScanOps(OpDefs& ops);
void AddSearchOps(OpDefs& ops);
void AddSourceOps(OpDefs& ops);
void AddVariableOps(OpDefs& ops);
void AddWindowOps(OpDefs& ops);

}  // namespace axletree

#endif  // AXLETREE_CORE_OPS_PRIMITIVES_H_
