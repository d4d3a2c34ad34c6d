#include <iostream>

#include "engine.h"

int main() {
  try {
    engine::Fail("thrown for the tool");
  } catch (const std::exception& failure) {
    std::cout << failure.what() << '\n';
  }
  return engine::Denied() != std::errc::permission_denied;
}
