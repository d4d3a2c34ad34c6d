#include "runtime/core/wire/attrs.h"

#include <bit>
#include <set>

#include "runtime/base/error.h"

namespace axletree::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are stored as they lie");

constexpr int32_t kFormatVersion = 1;

// The version is written last, so bytes that were cut short anywhere have none.
enum AttrsField { kAttrs = 1, kVersion };
enum AttrField { kName = 1, kKind, kInts, kData, kShapes, kNumber };
enum ShapeField { kLengths = 1, kHasRank };

const Schema& AttrsSchema() {
  using enum Schema::Type;
  static const auto* attrs =
      new Schema{{kAttrs, kRepeatedMessage, &AttrSchema()}, {kVersion, kInt32}};
  return *attrs;
}

struct ValueWriter {
  void operator()(std::monostate) {}
  void operator()(auto single) { attr.AddInts(kInts, IntList{static_cast<int64_t>(single)}); }
  void operator()(double number) { attr.SetDouble(kNumber, number); }
  void operator()(const std::string& text) { attr.SetBytes(kData, text); }
  void operator()(const Symbol& symbol) { attr.SetBytes(kData, symbol.name); }

  void operator()(const PartialShape& shape) {
    Message written = attr.AddMessage(kShapes);
    written.AddInts(kLengths, shape.lengths());
    written.SetInt32(kHasRank, shape.has_rank());
  }

  void operator()(const Array& array) {
    (*this)(array.dtype());
    (*this)(PartialShape(array.shape()));
    attr.SetBytes(kData, {array.data<char>(), array.size_in_bytes()});
  }

  template <class T>
  void operator()(const std::vector<T>& list) {
    for (const T& member : list) (*this)(member);
  }

  Message& attr;
};

template <class T>
T Single(const std::vector<T>& values) {
  if (values.size() != 1) throw InvalidArgument("expected one value, got ", values.size());
  return values.front();
}

bool ParseBool(int64_t number) {
  if (number != 0 && number != 1) throw InvalidArgument(number, " is not a bool");
  return number == 1;
}

Shapes ReadShapes(const Message& attr) {
  Shapes shapes;
  for (const Message& shape : attr.GetMessages(kShapes)) {
    const Shape lengths = shape.GetInts(kLengths);
    const bool has_rank = ParseBool(shape.GetInt32(kHasRank));
    if (!has_rank && !lengths.empty()) throw InvalidArgument("a shape of unknown rank has lengths");
    shapes.emplace_back(has_rank ? PartialShape(lengths) : PartialShape()).Check();
  }
  return shapes;
}

Array ReadArray(const Message& attr) {
  const PartialShape shape = Single(ReadShapes(attr));
  Array array(ParseDType(Single(attr.GetInts(kInts))), shape.lengths());
  const std::string_view data = attr.GetBytes(kData);
  if (array.dtype() == DType::kResource || !shape.has_rank() ||
      data.size() != array.size_in_bytes()) {
    throw InvalidArgument(data.size(), " bytes are not a tensor of ", array.dtype(), " ", shape);
  }
  data.copy(array.Allocate<char>(), data.size());
  return array;
}

AttrValue ReadValue(const Message& attr) {
  switch (const ax_attr_kind kind = attr.GetInt32(kKind)) {
    case AX_ATTR_BOOL:
      return ParseBool(Single(attr.GetInts(kInts)));
    case AX_ATTR_INT:
      return Single(attr.GetInts(kInts));
    case AX_ATTR_TYPE:
      return ParseDType(Single(attr.GetInts(kInts)));
    case AX_ATTR_INT_LIST:
      return attr.GetInts(kInts);
    case AX_ATTR_TYPE_LIST:
      return ParseDTypes(attr.GetInts(kInts));
    case AX_ATTR_FLOAT:
      return attr.GetDouble(kNumber);
    case AX_ATTR_STRING:
      return attr.GetString(kData);
    case AX_ATTR_SHAPE:
      return Single(ReadShapes(attr));
    case AX_ATTR_SHAPE_LIST:
      return ReadShapes(attr);
    case AX_ATTR_TENSOR:
      return ReadArray(attr);
    case AX_ATTR_SYMBOL:
      return Symbol{attr.GetString(kData)};
    default:
      throw InvalidArgument(kind, " is not a kind of attribute");
  }
}

}  // namespace

const Schema& AttrSchema() {
  using enum Schema::Type;
  static const auto* shape = new Schema{{kLengths, kRepeatedSint64}, {kHasRank, kInt32}};
  static const auto* attr = new Schema{
      {kName, kString},
      {kKind, kInt32},
      {kInts, kRepeatedSint64},
      {kData, kBytes},
      {kShapes, kRepeatedMessage, shape},
      {kNumber, kDouble},
  };
  return *attr;
}

void WriteAttrs(std::span<const NamedAttr> attrs, Message& message, uint32_t field) {
  for (const auto& [name, value] : attrs) {
    Message attr = message.AddMessage(field);
    attr.SetBytes(kName, name);
    attr.SetInt32(kKind, value.kind());
    std::visit(ValueWriter{attr}, value);
  }
}

std::vector<NamedAttr> ReadAttrs(const Message& message, uint32_t field) {
  std::vector<NamedAttr> attrs;
  std::set<std::string> seen;
  for (const Message& attr : message.GetMessages(field)) {
    const std::string name = attr.GetString(kName);
    if (!seen.insert(name).second) throw InvalidArgument("'", name, "' is given twice");
    attrs.push_back({name, ReadValue(attr)});
  }
  return attrs;
}

std::string SerializeAttrs(std::span<const NamedAttr> attrs) {
  Message message(AttrsSchema());
  WriteAttrs(attrs, message, kAttrs);
  message.SetInt32(kVersion, kFormatVersion);
  return message.Serialize();
}

std::vector<NamedAttr> ParseAttrs(std::string_view bytes) {
  return WithSubject("cannot read serialised attributes", [&] {
    const Message message = Message::Parse(AttrsSchema(), bytes);
    CheckVersion(message.GetInt32(kVersion), kFormatVersion);
    return ReadAttrs(message, kAttrs);
  });
}

}  // namespace axletree::wire
