#include "engine.h"

namespace engine {

Failure::~Failure() = default;

void Fail(const char* message) { throw Failure(message); }

std::error_code Denied() { return std::make_error_code(std::errc::permission_denied); }

int Count() {
  static int count = 0;
  return ++count;
}

int ExceptionsInFlight() { return std::uncaught_exceptions(); }

void Crash() { *static_cast<volatile int*>(nullptr) = 1; }

}  // namespace engine
