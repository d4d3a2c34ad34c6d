#include "runtime/core/timeline.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace axletree {
namespace {

std::string Quoted(std::string_view text) {
  constexpr const char* kDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      quoted += {'\\', 'u', '0', '0', kDigits[c / 16], kDigits[c % 16]};
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

// Not through a float, whose decimal point depends on the locale.
std::string Microseconds(Clock::duration duration) {
  return Concat(std::chrono::nanoseconds(duration).count(), "e-3");
}

}  // namespace

void Timeline::Record(const Node& node, const Device& device, Clock::time_point start) {
  const Clock::duration taken = Clock::now() - start;
  const size_t process = ProcessOf(device);
  events_ += Concat(R"(,{"ph":"X","pid":)", process, R"(,"tid":0,"name":)", Quoted(node.notes.name),
                    R"(,"cat":)", Quoted(node.def->name), R"(,"ts":)",
                    Microseconds(start - origin_), R"(,"dur":)", Microseconds(taken), "}");
}

size_t Timeline::ProcessOf(const Device& device) {
  const size_t process = std::ranges::find(devices_, device.name) - devices_.begin();
  if (process == devices_.size()) {
    devices_.push_back(device.name);
    events_ += Concat(process == 0 ? "" : ",", R"({"ph":"M","name":"process_name","pid":)", process,
                      R"(,"args":{"name":)", Quoted(device.name), "}}");
  }
  return process;
}

}  // namespace axletree
