#include "runtime/core/wire/attrs.h"

#include <set>

#include "runtime/base/error.h"
#include "runtime/core/wire/message.h"

namespace axletree::wire {
namespace {

constexpr int32_t kFormatVersion = 1;

// The version is written last, so bytes that were cut short anywhere have none.
enum AttrsField { kAttrs = 1, kVersion = 2 };
enum AttrField { kName = 1, kKind = 2, kInts = 3 };

const Schema& AttrsSchema() {
  using enum Schema::Type;
  static const auto* attr = new Schema{{kName, kString}, {kKind, kInt32}, {kInts, kRepeatedSint64}};
  static const auto* attrs = new Schema{{kAttrs, kRepeatedMessage, attr}, {kVersion, kInt32}};
  return *attrs;
}

struct ToInts {
  IntList operator()(std::monostate) const { return {}; }
  IntList operator()(auto single) const { return {static_cast<int64_t>(single)}; }

  template <class T>
  IntList operator()(const std::vector<T>& list) const {
    IntList ints;
    for (T member : list) ints.push_back(static_cast<int64_t>(member));
    return ints;
  }
};

int64_t Single(const IntList& ints) {
  if (ints.size() != 1) throw InvalidArgument("expected one value, got ", ints.size());
  return ints.front();
}

bool ParseBool(int64_t number) {
  if (number != 0 && number != 1) throw InvalidArgument(number, " is not a bool");
  return number == 1;
}

AttrValue FromInts(ax_attr_kind kind, const IntList& ints) {
  switch (kind) {
    case AX_ATTR_BOOL:
      return ParseBool(Single(ints));
    case AX_ATTR_INT:
      return Single(ints);
    case AX_ATTR_TYPE:
      return ParseDType(Single(ints));
    case AX_ATTR_INT_LIST:
      return ints;
    case AX_ATTR_TYPE_LIST:
      return ParseDTypes(ints);
    default:
      throw InvalidArgument(kind, " is not a kind of attribute");
  }
}

void CheckVersion(int32_t version) {
  if (version < 1) throw InvalidArgument("the version is missing");
  if (version > kFormatVersion) {
    throw Error(AX_UNIMPLEMENTED, Concat("version ", version, " needs a newer axletree; this one ",
                                         "reads up to version ", kFormatVersion));
  }
}

std::vector<NamedAttr> ReadAttrs(const Message& message) {
  CheckVersion(message.GetInt32(kVersion));
  std::vector<NamedAttr> attrs;
  std::set<std::string> seen;
  for (const Message& attr : message.GetMessages(kAttrs)) {
    const std::string name = attr.GetString(kName);
    if (!seen.insert(name).second) throw InvalidArgument("'", name, "' is given twice");
    attrs.push_back({name, FromInts(attr.GetInt32(kKind), attr.GetInts(kInts))});
  }
  return attrs;
}

}  // namespace

std::string SerializeAttrs(std::span<const NamedAttr> attrs) {
  Message message(AttrsSchema());
  for (const auto& [name, value] : attrs) {
    Message attr = message.AddMessage(kAttrs);
    attr.SetString(kName, name);
    attr.SetInt32(kKind, KindOf(value));
    attr.AddInts(kInts, std::visit(ToInts{}, value));
  }
  message.SetInt32(kVersion, kFormatVersion);
  return message.Serialize();
}

std::vector<NamedAttr> ParseAttrs(std::string_view bytes) {
  return WithSubject("cannot read serialised attributes",
                     [&] { return ReadAttrs(Message::Parse(AttrsSchema(), bytes)); });
}

}  // namespace axletree::wire
