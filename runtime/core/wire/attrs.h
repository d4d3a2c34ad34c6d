// The serialised form of attributes. docs/runtime.md gives its schema.

#ifndef AXLETREE_CORE_WIRE_ATTRS_H_
#define AXLETREE_CORE_WIRE_ATTRS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/attrs.h"

namespace axletree::wire {

std::string SerializeAttrs(std::span<const NamedAttr> attrs);
std::vector<NamedAttr> ParseAttrs(std::string_view bytes);

}  // namespace axletree::wire

#endif  // AXLETREE_CORE_WIRE_ATTRS_H_
