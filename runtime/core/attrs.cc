#include "runtime/core/attrs.h"

#include <algorithm>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

constexpr const char* kKindNames[AX_ATTR_SYMBOL + 1] = {
    "nothing", "a bool",   "an int",  "a type",           "a list of ints", "a list of types",
    "a float", "a string", "a shape", "a list of shapes", "a tensor",       "a symbol"};

Error WrongKind(std::string_view name, ax_attr_kind found, ax_attr_kind wanted) {
  return InvalidArgument("attribute '", name, "' is ", kKindNames[found], ", not ",
                         kKindNames[wanted]);
}

}  // namespace

AttrValue::AttrValue() = default;
AttrValue::AttrValue(const AttrValue&) = default;
AttrValue::AttrValue(AttrValue&&) noexcept = default;
AttrValue& AttrValue::operator=(const AttrValue&) = default;
AttrValue& AttrValue::operator=(AttrValue&&) noexcept = default;
AttrValue::~AttrValue() = default;

void Attrs::Set(std::string_view name, AttrValue value) {
  const size_t slot = SlotOf(name, value.kind());
  values_[slot] = std::move(value);
}

void Attrs::SetIfMissing(std::string_view name, AttrValue value) {
  AttrValue& current = values_[SlotOf(name, value.kind())];
  if (!current.is_set()) current = std::move(value);
}

const AttrValue& Attrs::Lookup(std::string_view name, ax_attr_kind kind) const {
  const AttrValue& value = ValueOrDefault(SlotOf(name, kind));
  if (!value.is_set()) throw FailedPrecondition("attribute '", name, "' is not set yet");
  if (value.kind() != kind) throw WrongKind(name, value.kind(), kind);
  return value;
}

const AttrDef& Attrs::Def(std::string_view name) const {
  const std::optional<size_t> slot = Find(name);
  if (!slot) throw InvalidArgument("there is no attribute '", name, "'");
  return defs_[*slot];
}

std::vector<NamedAttr> Attrs::SetValues() const {
  std::vector<NamedAttr> attrs;
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    if (values_[slot].is_set()) attrs.push_back({defs_[slot].name, values_[slot]});
  }
  return attrs;
}

bool Attrs::has_symbols() const {
  return std::ranges::find(values_, AX_ATTR_SYMBOL, &AttrValue::kind) != values_.end();
}

Attrs Attrs::Bind(const Attrs& outer) const {
  Attrs bound = *this;
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    const Symbol* symbol = std::get_if<Symbol>(&values_[slot]);
    if (symbol != nullptr) bound.values_[slot] = outer.Lookup(symbol->name, defs_[slot].kind);
  }
  return bound;
}

void Attrs::CheckComplete() const {
  for (size_t slot = 0; slot < defs_.size(); ++slot) {
    const AttrDef& def = defs_[slot];
    const AttrValue& value = ValueOrDefault(slot);
    if (!value.is_set()) throw InvalidArgument("attribute '", def.name, "' is not set");
    const DType* dtype = std::get_if<DType>(&value);
    if (dtype != nullptr && !def.allowed_types.contains(*dtype)) {
      throw InvalidArgument(*dtype, " is not supported; expected one of ", def.allowed_types);
    }
  }
}

size_t Attrs::SlotOf(std::string_view name, ax_attr_kind kind) const {
  const std::optional<size_t> slot = Find(name);
  if (slot && (defs_[*slot].kind == kind || kind == AX_ATTR_SYMBOL)) return *slot;
  throw WrongKind(name, Def(name).kind, kind);
}

}  // namespace axletree
