// The attributes that an op declares, and the values that one call gives them.

#ifndef AXLETREE_CORE_ATTRS_H_
#define AXLETREE_CORE_ATTRS_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "axletree/attrs.h"
#include "runtime/base/array.h"

namespace axletree {

using IntList = std::vector<int64_t>;
using TypeList = std::vector<DType>;

// Stands for an attribute of the enclosing function.
struct Symbol {
  std::string name;
};

// The index of each alternative is its `ax_attr_kind`. The first stands for no value.
template <class... Kinds>
struct OneOf : std::variant<Kinds...> {
  using std::variant<Kinds...>::variant;

  template <class T>
  static constexpr ax_attr_kind kKindOf = [] {
    ax_attr_kind kind = 0;
    (void)((std::is_same_v<T, Kinds> ? false : (++kind, true)) && ...);
    return kind;
  }();
};

struct AttrValue : OneOf<std::monostate, bool, int64_t, DType, IntList, TypeList, double,
                         std::string, PartialShape, Shapes, Array, Symbol> {
  using OneOf::OneOf;

  // Out of line, to keep the many callers small.
  AttrValue();
  AttrValue(const AttrValue&);
  AttrValue(AttrValue&&) noexcept;
  AttrValue& operator=(const AttrValue&);
  AttrValue& operator=(AttrValue&&) noexcept;
  ~AttrValue();

  ax_attr_kind kind() const { return index(); }
  bool is_set() const { return index() != 0; }
};

template <class T>
concept AttrKind = AttrValue::kKindOf<T> <= AX_ATTR_SYMBOL;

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

  // These two do the same without a temporary AttrValue, which costs more than the value does.
  template <AttrKind T>
  void Set(std::string_view name, T value) {
    values_[SlotOf(name, AttrValue::kKindOf<T>)].template emplace<T>(std::move(value));
  }
  template <AttrKind T>
  void SetIfMissing(std::string_view name, T value) {
    AttrValue& current = values_[SlotOf(name, AttrValue::kKindOf<T>)];
    if (!current.is_set()) current.emplace<T>(std::move(value));
  }

  // The value, else the default. Every op calls this, nearly always for a value that is set.
  template <class T>
  [[gnu::always_inline]] const T& Get(std::string_view name) const {
    const std::optional<size_t> slot = Find(name);
    const T* value = slot ? std::get_if<T>(&ValueOrDefault(*slot)) : nullptr;
    return value != nullptr ? *value : *std::get_if<T>(&Lookup(name, AttrValue::kKindOf<T>));
  }
  const AttrValue& Lookup(std::string_view name, ax_attr_kind kind) const;

  bool Declares(std::string_view name) const { return Find(name).has_value(); }
  const AttrDef& Def(std::string_view name) const;

  // Those that were set, in the order of their declaration.
  std::vector<NamedAttr> SetValues() const;

  bool has_symbols() const;

  // Replaces each symbol with the attribute of that name in `outer`.
  Attrs Bind(const Attrs& outer) const;

  // Refuses an attribute with neither value nor default, and a type that is not allowed.
  void CheckComplete() const;

 private:
  // Names are so short that a call of memcmp would be slower.
  [[gnu::always_inline]] static bool Equal(std::string_view a, std::string_view b) {
    const size_t size = b.size();
    if (a.size() != size) return false;
    if (size > 8 || size == 0) return a == b;
    if (size < 4) return a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1];
    return std::memcmp(&a[0], &b[0], 4) == 0 && std::memcmp(&a[size - 4], &b[size - 4], 4) == 0;
  }

  // Once inlined, it compares with a literal name in a few instructions.
  [[gnu::always_inline]] std::optional<size_t> Find(std::string_view name) const {
    for (size_t slot = 0; slot < defs_.size(); ++slot) {
      if (Equal(defs_[slot].name, name)) return slot;
    }
    return std::nullopt;
  }

  size_t SlotOf(std::string_view name, ax_attr_kind kind) const;
  const AttrValue& ValueOrDefault(size_t slot) const {
    return values_[slot].is_set() ? values_[slot] : defs_[slot].default_value;
  }

  std::span<const AttrDef> defs_;
  std::vector<AttrValue> values_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_ATTRS_H_
