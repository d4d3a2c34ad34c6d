// The serialised form of attributes. docs/runtime-formats.md gives its schema.

#ifndef AXLETREE_CORE_WIRE_ATTRS_H_
#define AXLETREE_CORE_WIRE_ATTRS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/attrs.h"
#include "runtime/core/wire/message.h"

namespace axletree::wire {

std::string SerializeAttrs(std::span<const NamedAttr> attrs);
std::vector<NamedAttr> ParseAttrs(std::string_view bytes);

// For a repeated field of attributes in another message.
const Schema& AttrSchema();
void WriteAttrs(std::span<const NamedAttr> attrs, Message& message, uint32_t field);
std::vector<NamedAttr> ReadAttrs(const Message& message, uint32_t field);

}  // namespace axletree::wire

#endif  // AXLETREE_CORE_WIRE_ATTRS_H_
