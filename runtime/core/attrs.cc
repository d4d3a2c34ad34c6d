#include "runtime/core/attrs.h"

#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

constexpr const char* kKindNames[std::variant_size_v<AttrValue>] = {
    "nothing", "a bool", "an int", "a type", "a list of ints", "a list of types"};

}  // namespace

void Attrs::Set(std::string_view name, AttrValue value) {
  const size_t slot = SlotOf(name, KindOf(value));
  values_[slot] = std::move(value);
}

void Attrs::SetIfMissing(std::string_view name, AttrValue value) {
  AttrValue& current = values_[SlotOf(name, KindOf(value))];
  if (!IsSet(current)) current = std::move(value);
}

std::vector<const AttrDef*> Attrs::SetDefs() const {
  std::vector<const AttrDef*> defs;
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    if (IsSet(values_[slot])) defs.push_back(&defs_[slot]);
  }
  return defs;
}

std::vector<NamedAttr> Attrs::SetValues() const {
  std::vector<NamedAttr> attrs;
  for (const AttrDef* def : SetDefs()) attrs.push_back({def->name, Lookup(def->name, def->kind)});
  return attrs;
}

void Attrs::CheckComplete() const {
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    const AttrDef& def = defs_[slot];
    const AttrValue& value = ValueOrDefault(slot);
    if (!IsSet(value)) throw InvalidArgument("attribute '", def.name, "' is not set");
    const DType* dtype = std::get_if<DType>(&value);
    if (dtype != nullptr && !def.allowed_types.contains(*dtype)) {
      throw InvalidArgument(*dtype, " is not supported; expected one of ", def.allowed_types);
    }
  }
}

std::optional<size_t> Attrs::Find(std::string_view name) const {
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    if (defs_[slot].name == name) return slot;
  }
  return std::nullopt;
}

size_t Attrs::SlotOf(std::string_view name, ax_attr_kind kind) const {
  const std::optional<size_t> slot = Find(name);
  if (!slot) throw InvalidArgument("there is no attribute '", name, "'");
  if (const ax_attr_kind declared = defs_[*slot].kind; declared != kind) {
    throw InvalidArgument("attribute '", name, "' is ", kKindNames[declared], ", not ",
                          kKindNames[kind]);
  }
  return *slot;
}

const AttrValue& Attrs::ValueOrDefault(size_t slot) const {
  return IsSet(values_[slot]) ? values_[slot] : defs_[slot].default_value;
}

const AttrValue& Attrs::Lookup(std::string_view name, ax_attr_kind kind) const {
  const AttrValue& value = ValueOrDefault(SlotOf(name, kind));
  if (!IsSet(value)) {
    throw Error(AX_FAILED_PRECONDITION, Concat("attribute '", name, "' is not set yet"));
  }
  return value;
}

}  // namespace axletree
