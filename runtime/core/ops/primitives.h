// The ops that every context has. Each family declares its own in one file.

#ifndef AXLETREE_CORE_OPS_PRIMITIVES_H_
#define AXLETREE_CORE_OPS_PRIMITIVES_H_

#include <string_view>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

// Null if there is none of that name.
const OpDef* FindPrimitive(std::string_view name);

std::vector<OpDef> ElementwiseOps();
std::vector<OpDef> LinalgOps();
std::vector<OpDef> ManipulationOps();
std::vector<OpDef> ReductionOps();

}  // namespace axletree

#endif  // AXLETREE_CORE_OPS_PRIMITIVES_H_
