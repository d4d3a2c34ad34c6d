#include "runtime/core/device_name.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string ParseWord(std::string_view text) {
  if (text == "*") return "";
  const auto continues = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; };
  if (text.empty() || !IsLetter(text.front()) || !std::ranges::all_of(text, continues)) {
    throw InvalidArgument("'", text, "' is not a letter followed by letters, digits and _");
  }
  return std::string(text);
}

int64_t ParseNumber(std::string_view text) {
  if (text == "*") return -1;
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !IsDigit(text.front())) {
    throw InvalidArgument("'", text, "' is not an index");
  }
  return number;
}

// What comes before the first separator, and what comes after.
std::pair<std::string_view, std::string_view> Split(std::string_view text, char separator) {
  const size_t position = text.find(separator);
  return {text.substr(0, position), position == text.npos ? "" : text.substr(position + 1)};
}

void ParsePart(std::string_view part, DeviceName& name) {
  const auto [key, value] = Split(part, ':');
  if (key == "job") {
    name.job = ParseWord(value);
  } else if (key == "replica" || key == "task") {
    (key == "task" ? name.task : name.replica) = ParseNumber(value);
  } else if (key == "device") {
    const auto [type, index] = Split(value, ':');
    name.type = ParseWord(type);
    name.index = type == value ? -1 : ParseNumber(index);
  } else if (key == "cpu" || key == "CPU" || key == "gpu" || key == "GPU") {
    name.type = key == "cpu" || key == "CPU" ? "CPU" : "GPU";
    name.index = ParseNumber(value);
  } else {
    throw InvalidArgument("'", part, "' is not a job, replica, task or device");
  }
}

}  // namespace

DeviceName DeviceName::Parse(std::string_view text) {
  DeviceName name;
  if (text.empty() || text == "/") return name;
  WithSubject(Concat("cannot read the device name '", text, "'"), [&] {
    if (text.front() != '/') throw InvalidArgument("expected one like '/device:CPU:0'");
    if (text.back() == '/') throw InvalidArgument("it ends with a slash");
    for (std::string_view rest = text.substr(1); !rest.empty(); rest = Split(rest, '/').second) {
      ParsePart(Split(rest, '/').first, name);
    }
  });
  return name;
}

DeviceName DeviceName::Merge(const DeviceName& other) const {
  const DeviceName merged = {job.empty() ? other.job : job, replica < 0 ? other.replica : replica,
                             task < 0 ? other.task : task, type.empty() ? other.type : type,
                             index < 0 ? other.index : index};
  if (other.Matches(merged)) return merged;
  throw InvalidArgument("the device names '", *this, "' and '", other, "' conflict");
}

bool DeviceName::Matches(const DeviceName& name) const {
  return (job.empty() || job == name.job) && (replica < 0 || replica == name.replica) &&
         (task < 0 || task == name.task) && (type.empty() || type == name.type) &&
         (index < 0 || index == name.index);
}

std::string ToString(const DeviceName& name) {
  std::string text;
  if (!name.job.empty()) text += Concat("/job:", name.job);
  if (name.replica >= 0) text += Concat("/replica:", name.replica);
  if (name.task >= 0) text += Concat("/task:", name.task);
  if (name.type.empty() && name.index < 0) return text;
  return Concat(text, "/device:", name.type.empty() ? "*" : name.type, ":",
                name.index < 0 ? "*" : ToString(name.index));
}

}  // namespace axletree
