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
    return *std::get_if<T>(&Lookup(name, AttrValue::kKindOf<T>));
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
  std::optional<size_t> Find(std::string_view name) const;
  size_t SlotOf(std::string_view name, ax_attr_kind kind) const;
  const AttrValue& ValueOrDefault(size_t slot) const;

  std::span<const AttrDef> defs_;
  std::vector<AttrValue> values_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_ATTRS_H_
