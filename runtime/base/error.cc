#include "runtime/base/error.h"

#include <new>

namespace axletree {

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(AX_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::length_error&) {
    return Error(AX_RESOURCE_EXHAUSTED, "a list is too long to hold");
  } catch (const std::exception& error) {
    return Error(AX_INTERNAL, error.what());
  } catch (...) {
    return Error(AX_INTERNAL, "unknown exception");
  }
}

void RethrowWithSubject(std::string_view subject) {
  const Error error = CurrentError();
  throw Error(error.code(), Concat(subject, ": ", error.what()));
}

std::string Join(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (std::string_view part : parts) text += part;
  return text;
}

}  // namespace axletree
