// Failures are exceptions inside the library, and become statuses at its C interface.

#ifndef AXLETREE_BASE_ERROR_H_
#define AXLETREE_BASE_ERROR_H_

#include <concepts>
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

inline std::string ToString(std::string_view text) { return std::string(text); }
std::string ToString(std::integral auto number) { return std::to_string(number); }

// Joins text, numbers and anything else that has a ToString.
std::string Concat(const auto&... parts) {
  std::string text;
  ((text += ToString(parts)), ...);
  return text;
}

Error InvalidArgument(const auto&... parts) { return Error(AX_INVALID_ARGUMENT, Concat(parts...)); }

// Runs `body`, and puts "subject: " in front of the message of any failure.
decltype(auto) WithSubject(std::string_view subject, auto&& body) {
  try {
    return body();
  } catch (...) {
    const Error error = CurrentError();
    throw Error(error.code(), Concat(subject, ": ", error.what()));
  }
}

}  // namespace axletree

#endif  // AXLETREE_BASE_ERROR_H_
