#include "runtime/core/wire/message.h"

#include <upb/message/accessors.h>
#include <upb/message/array.h>
#include <upb/message/message.h>
#include <upb/mini_descriptor/decode.h>
#include <upb/mini_descriptor/internal/encode.h>
#include <upb/mini_descriptor/internal/modifiers.h>
#include <upb/mini_descriptor/link.h>
#include <upb/wire/decode.h>
#include <upb/wire/encode.h>

#include <limits>
#include <new>
#include <utility>

#include "runtime/base/error.h"

namespace axletree::wire {
namespace {

// upb reports a failed allocation as null or false.
auto Allocated(auto result) {
  if (!result) throw std::bad_alloc();
  return result;
}

std::shared_ptr<upb_Arena> NewArena() { return {Allocated(upb_Arena_New()), upb_Arena_Free}; }

std::pair<upb_FieldType, uint64_t> TypeAndModifiers(Schema::Type type) {
  switch (type) {
    case Schema::Type::kInt32:
      return {kUpb_FieldType_Int32, kUpb_FieldModifier_IsProto3Singular};
    case Schema::Type::kInt64:
      return {kUpb_FieldType_Int64, kUpb_FieldModifier_IsProto3Singular};
    case Schema::Type::kDouble:
      return {kUpb_FieldType_Double, kUpb_FieldModifier_IsProto3Singular};
    case Schema::Type::kBytes:
      return {kUpb_FieldType_Bytes, kUpb_FieldModifier_IsProto3Singular};
    case Schema::Type::kString:
      return {kUpb_FieldType_String,
              kUpb_FieldModifier_IsProto3Singular | kUpb_FieldModifier_ValidateUtf8};
    case Schema::Type::kRepeatedSint64:
      return {kUpb_FieldType_SInt64, kUpb_FieldModifier_IsRepeated | kUpb_FieldModifier_IsPacked};
    case Schema::Type::kRepeatedMessage:
      return {kUpb_FieldType_Message, kUpb_FieldModifier_IsRepeated};
  }
  __builtin_unreachable();
}

// The compact description that upb builds its parsing tables from.
std::string MiniDescriptor(std::initializer_list<Schema::Field> fields) {
  std::string text((fields.size() + 1) * kUpb_MtDataEncoder_MinSize, '\0');
  upb_MtDataEncoder encoder = {.end = text.data() + text.size(), .internal = {}};
  char* end = upb_MtDataEncoder_StartMessage(&encoder, text.data(), 0);
  for (const Schema::Field& field : fields) {
    const auto [type, modifiers] = TypeAndModifiers(field.type);
    end = upb_MtDataEncoder_PutField(&encoder, end, type, field.number, modifiers);
  }
  return {text.data(), end};
}

std::vector<upb_MessageValue> Elements(const upb_Array* array) {
  std::vector<upb_MessageValue> values(array == nullptr ? 0 : upb_Array_Size(array));
  for (size_t i = 0; i < values.size(); ++i) values[i] = upb_Array_Get(array, i);
  return values;
}

void Append(upb_Message* message, const upb_MiniTableField* field, upb_MessageValue value,
            upb_Arena* arena) {
  upb_Array* array = Allocated(upb_Message_GetOrCreateMutableArray(message, field, arena));
  Allocated(upb_Array_Append(array, value, arena));
}

void CheckSize(size_t size) {
  if (size > std::numeric_limits<int32_t>::max()) {
    throw InvalidArgument(size, " bytes are more than the 2 GiB that a protobuf message can hold");
  }
}

}  // namespace

void CheckVersion(int32_t version, int32_t newest) {
  if (version < 1) throw InvalidArgument("the version is missing");
  if (version > newest) {
    throw Error(AX_UNIMPLEMENTED, Concat("version ", version, " needs a newer axletree; this one ",
                                         "reads up to version ", newest));
  }
}

Schema::Schema(std::initializer_list<Field> fields) : arena_(NewArena()) {
  const std::string descriptor = MiniDescriptor(fields);
  table_ =
      Allocated(upb_MiniTable_Build(descriptor.data(), descriptor.size(), arena_.get(), nullptr));
  std::vector<const upb_MiniTable*> nested;
  for (const Field& field : fields) {
    if (field.message != nullptr) nested.push_back(field.message->table_);
  }
  if (!upb_MiniTable_Link(table_, nested.data(), nested.size(), nullptr, 0)) {
    throw Error(AX_INTERNAL, "a message field has no schema");
  }
}

Message::Message(const Schema& schema)
    : arena_(NewArena()),
      table_(schema.table_),
      message_(Allocated(upb_Message_New(table_, arena_.get()))) {}

Message::Message(std::shared_ptr<upb_Arena> arena, const upb_MiniTable* table, upb_Message* message)
    : arena_(std::move(arena)), table_(table), message_(message) {}

Message Message::Parse(const Schema& schema, std::string_view bytes) {
  CheckSize(bytes.size());
  Message parsed(schema);
  const upb_DecodeStatus status = upb_Decode(bytes.data(), bytes.size(), parsed.message_,
                                             parsed.table_, nullptr, 0, parsed.arena_.get());
  Allocated(status != kUpb_DecodeStatus_OutOfMemory);
  if (status != kUpb_DecodeStatus_Ok) throw InvalidArgument(upb_DecodeStatus_String(status));
  return parsed;
}

std::string Message::Serialize() const {
  char* bytes = nullptr;
  size_t size = 0;
  Allocated(upb_Encode(message_, table_, 0, arena_.get(), &bytes, &size) == kUpb_EncodeStatus_Ok);
  CheckSize(size);
  return {bytes, size};
}

int32_t Message::GetInt32(uint32_t number) const {
  return upb_Message_GetInt32(message_, field(number), 0);
}

int64_t Message::GetInt64(uint32_t number) const {
  return upb_Message_GetInt64(message_, field(number), 0);
}

double Message::GetDouble(uint32_t number) const {
  return upb_Message_GetDouble(message_, field(number), 0);
}

std::string_view Message::GetBytes(uint32_t number) const {
  const upb_StringView text = upb_Message_GetString(message_, field(number), {"", 0});
  return {text.data, text.data + text.size};
}

std::vector<int64_t> Message::GetInts(uint32_t number) const {
  std::vector<int64_t> values;
  for (upb_MessageValue value : Elements(upb_Message_GetArray(message_, field(number)))) {
    values.push_back(value.int64_val);
  }
  return values;
}

std::vector<Message> Message::GetMessages(uint32_t number) const {
  const upb_MiniTable* table = upb_MiniTable_GetSubMessageTable(table_, field(number));
  std::vector<Message> messages;
  for (upb_MessageValue value : Elements(upb_Message_GetArray(message_, field(number)))) {
    messages.push_back(Message(arena_, table, const_cast<upb_Message*>(value.msg_val)));
  }
  return messages;
}

void Message::SetInt32(uint32_t number, int32_t value) {
  upb_Message_SetBaseFieldInt32(message_, field(number), value);
}

void Message::SetInt64(uint32_t number, int64_t value) {
  upb_Message_SetBaseFieldInt64(message_, field(number), value);
}

void Message::SetDouble(uint32_t number, double value) {
  upb_Message_SetBaseFieldDouble(message_, field(number), value);
}

void Message::SetBytes(uint32_t number, std::string_view value) {
  CheckSize(value.size());
  char* copy = static_cast<char*>(Allocated(upb_Arena_Malloc(arena_.get(), value.size())));
  upb_Message_SetBaseFieldString(message_, field(number), {copy, value.copy(copy, value.size())});
}

void Message::AddInts(uint32_t number, std::span<const int64_t> values) {
  for (int64_t value : values) Append(message_, field(number), {.int64_val = value}, arena_.get());
}

Message Message::AddMessage(uint32_t number) {
  const upb_MiniTable* table = upb_MiniTable_GetSubMessageTable(table_, field(number));
  upb_Message* added = Allocated(upb_Message_New(table, arena_.get()));
  Append(message_, field(number), {.msg_val = added}, arena_.get());
  return Message(arena_, table, added);
}

const upb_MiniTableField* Message::field(uint32_t number) const {
  return upb_MiniTable_FindFieldByNumber(table_, number);
}

}  // namespace axletree::wire
