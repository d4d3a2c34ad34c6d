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

}  // namespace axletree
