// Protobuf messages through upb. Their schemas are declared in code, so the build needs no protoc.

#ifndef AXLETREE_CORE_WIRE_MESSAGE_H_
#define AXLETREE_CORE_WIRE_MESSAGE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct upb_Arena;
struct upb_Message;
struct upb_MiniTable;
struct upb_MiniTableField;

namespace axletree::wire {

// The layout of one proto3 message type.
class Schema {
 public:
  enum class Type { kInt32, kInt64, kDouble, kString, kBytes, kRepeatedSint64, kRepeatedMessage };

  struct Field {
    uint32_t number;
    Type type;
    const Schema* message = nullptr;  // Must outlive this schema.
  };

  // The fields are in the order of their numbers.
  Schema(std::initializer_list<Field> fields);

 private:
  friend class Message;

  std::shared_ptr<upb_Arena> arena_;
  upb_MiniTable* table_;
};

// A reference to a message. Each accessor takes the number of a field of its type.
class Message {
 public:
  explicit Message(const Schema& schema);

  // Malformed bytes are an invalid argument. Unknown fields are skipped.
  static Message Parse(const Schema& schema, std::string_view bytes);
  std::string Serialize() const;

  int32_t GetInt32(uint32_t number) const;
  int64_t GetInt64(uint32_t number) const;
  double GetDouble(uint32_t number) const;
  std::string_view GetBytes(uint32_t number) const;  // Borrowed from the message.
  std::string GetString(uint32_t number) const { return std::string(GetBytes(number)); }
  std::vector<int64_t> GetInts(uint32_t number) const;
  std::vector<Message> GetMessages(uint32_t number) const;

  void SetInt32(uint32_t number, int32_t value);
  void SetInt64(uint32_t number, int64_t value);
  void SetDouble(uint32_t number, double value);
  void SetBytes(uint32_t number, std::string_view value);
  void AddInts(uint32_t number, std::span<const int64_t> values);
  Message AddMessage(uint32_t number);

 private:
  Message(std::shared_ptr<upb_Arena> arena, const upb_MiniTable* table, upb_Message* message);

  const upb_MiniTableField* field(uint32_t number) const;

  std::shared_ptr<upb_Arena> arena_;
  const upb_MiniTable* table_;
  upb_Message* message_;
};

// Refuses a format's version if it is missing, or newer than `newest`.
void CheckVersion(int32_t version, int32_t newest);

}  // namespace axletree::wire

#endif  // AXLETREE_CORE_WIRE_MESSAGE_H_
