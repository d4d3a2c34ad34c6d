#ifndef ENGINE_H_
#define ENGINE_H_

#include <stdexcept>
#include <system_error>

namespace engine {

// The destructor is defined in the library, so every binary uses its description of the class.
struct __attribute__((visibility("default"))) Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
  ~Failure() override;
};

void Fail(const char* message);
std::error_code Denied();
int Count();
int ExceptionsInFlight();
void Crash();

}  // namespace engine

#endif  // ENGINE_H_
