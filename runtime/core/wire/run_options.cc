#include "runtime/core/wire/run_options.h"

#include "runtime/base/error.h"
#include "runtime/core/wire/message.h"

namespace axletree::wire {
namespace {

enum Field { kTimeLimit = 1, kTrace };

const Schema& OptionsSchema() {
  using enum Schema::Type;
  static const auto* schema = new Schema{{kTimeLimit, kInt64}, {kTrace, kInt32}};
  return *schema;
}

}  // namespace

std::string SerializeRunOptions(const RunOptions& options) {
  Message message(OptionsSchema());
  message.SetInt64(kTimeLimit, options.time_limit);
  message.SetInt32(kTrace, options.trace);
  return message.Serialize();
}

RunOptions ParseRunOptions(std::string_view bytes) {
  if (bytes.empty()) return {};
  return WithSubject("cannot read the run options", [&] {
    const Message message = Message::Parse(OptionsSchema(), bytes);
    return RunOptions{message.GetInt64(kTimeLimit), message.GetInt32(kTrace) != 0};
  });
}

}  // namespace axletree::wire
