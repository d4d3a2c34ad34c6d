// The attributes that an op declares, and the values that one call gives them.

#ifndef AXLETREE_CORE_ATTRS_H_
#define AXLETREE_CORE_ATTRS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "axletree/attrs.h"
#include "runtime/base/dtype.h"

namespace axletree {

using IntList = std::vector<int64_t>;
using TypeList = std::vector<DType>;

// The index of each alternative is its `ax_attr_kind`. The first stands for no value.
using AttrValue = std::variant<std::monostate, bool, int64_t, DType, IntList, TypeList>;

inline ax_attr_kind KindOf(const AttrValue& value) { return value.index(); }
inline bool IsSet(const AttrValue& value) { return value.index() != 0; }

struct AttrDef {
  std::string name;
  ax_attr_kind kind;
  AttrValue default_value = {};
  DTypeSet allowed_types = kAllTypes;
};

struct NamedAttr {
  std::string name;
  AttrValue value;
};

class Attrs {
 public:
  // `defs` must outlive this object.
  explicit Attrs(std::span<const AttrDef> defs) : defs_(defs), values_(defs.size()) {}

  void Set(std::string_view name, AttrValue value);
  void SetIfMissing(std::string_view name, AttrValue value);

  // The value, else the default.
  template <class T>
  const T& Get(std::string_view name) const {
    return std::get<T>(Lookup(name, KindOf(T{})));
  }

  bool Declares(std::string_view name) const { return Find(name).has_value(); }

  // Those that were set, in the order of their declaration.
  std::vector<const AttrDef*> SetDefs() const;
  std::vector<NamedAttr> SetValues() const;

  // Refuses an attribute with neither value nor default, and a type that is not allowed.
  void CheckComplete() const;

 private:
  std::optional<size_t> Find(std::string_view name) const;
  size_t SlotOf(std::string_view name, ax_attr_kind kind) const;
  const AttrValue& ValueOrDefault(size_t slot) const;
  const AttrValue& Lookup(std::string_view name, ax_attr_kind kind) const;

  std::span<const AttrDef> defs_;
  std::vector<AttrValue> values_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_ATTRS_H_
