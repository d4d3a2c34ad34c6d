// The serialised form of functions. docs/runtime-formats.md gives its schema.

#ifndef AXLETREE_CORE_WIRE_FUNCTION_H_
#define AXLETREE_CORE_WIRE_FUNCTION_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/core/op_def.h"

namespace axletree::wire {

std::string SerializeFunction(const OpDef& function);
OpDefRef ParseFunction(std::string_view bytes);

// A hash of the definition, and of those that it calls. Stacks are left out.
uint64_t Fingerprint(const OpDef& function);

}  // namespace axletree::wire

#endif  // AXLETREE_CORE_WIRE_FUNCTION_H_
