// Failures are exceptions inside the library, and become statuses at its C interface.

#ifndef AXLETREE_BASE_ERROR_H_
#define AXLETREE_BASE_ERROR_H_

#include <concepts>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "axletree/status.h"

namespace axletree {

class Error : public std::runtime_error {
 public:
  Error(ax_code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ax_code code() const { return code_; }

 private:
  ax_code code_;
};

// The exception being handled, whatever its type, as an Error.
Error CurrentError();

[[noreturn]] void RethrowWithSubject(std::string_view subject);

[[gnu::noinline]] std::string ToString(std::integral auto number) { return std::to_string(number); }

// Out of line, since messages would otherwise be a large part of the code.
std::string Join(std::initializer_list<std::string_view> parts);

std::string_view AsText(const std::convertible_to<std::string_view> auto& text) { return text; }
std::string AsText(const auto& value) { return ToString(value); }

// Joins text, numbers and anything else that has a ToString.
std::string Concat(const auto&... parts) { return Join({AsText(parts)...}); }

// These stay out of line, so that a function that checks something is still small enough to inline.
[[gnu::cold, gnu::noinline]] Error InvalidArgument(const auto&... parts) {
  return Error(AX_INVALID_ARGUMENT, Concat(parts...));
}
[[gnu::cold, gnu::noinline]] Error FailedPrecondition(const auto&... parts) {
  return Error(AX_FAILED_PRECONDITION, Concat(parts...));
}
[[gnu::cold, gnu::noinline]] Error OutOfRange(const auto&... parts) {
  return Error(AX_OUT_OF_RANGE, Concat(parts...));
}

// Runs `body`, and puts "subject: " in front of the message of any failure.
decltype(auto) WithSubject(std::string_view subject, auto&& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithSubject(subject);
  }
}

}  // namespace axletree

#endif  // AXLETREE_BASE_ERROR_H_
