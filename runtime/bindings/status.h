// Statuses as Python exceptions, and the other habits of the C interface.

#ifndef AXLETREE_BINDINGS_STATUS_H_
#define AXLETREE_BINDINGS_STATUS_H_

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>

#include "axletree/status.h"
#include "runtime/bindings/gil.h"

namespace axletree::bindings {

namespace nb = nanobind;

[[noreturn]] void Raise(ax_code code, const char* message);
[[noreturn]] void Raise(ax_status* status);

// Takes ownership of the status.
inline void Check(ax_status* status) {
  if (status != nullptr) Raise(status);
}

// Calls a function of the C interface whose last parameter is its result.
template <class Result>
Result Get(auto function, auto... arguments) {
  Result result = {};
  Check(function(arguments..., &result));
  return result;
}

template <auto kDelete>
struct DeleteWith {
  void operator()(auto* owned) const { kDelete(owned); }
};

template <class T, auto kDelete>
using Owned = std::unique_ptr<T, DeleteWith<kDelete>>;

// The exception being handled, as a status. It is raised again if that status reaches Python.
ax_status* CaughtStatus();

// For a callback, whose thread may have to be parked. See ParkingAtExit.
nb::object CallMethod(nb::handle object, const char* name, nb::handle argument = {});

// Runs a callback of the C interface, which enters Python code only through CallMethod.
ax_status* Callback(auto body) {
  const CallbackGil gil;
  if (!gil) return ax_status_new(AX_CANCELLED, "Python is exiting");
  try {
    body();
    return nullptr;
  } catch (const std::exception&) {
    return CaughtStatus();
  }
}

// An ax_release_fn for state that is a reference to a Python object.
void ReleaseObject(void* object);
inline nb::handle ObjectOf(void* state) { return static_cast<PyObject*>(state); }

// What a file holds need not be UTF-8.
nb::str Text(std::string_view text);

// Borrowed from the string.
const char* Chars(nb::handle text);

void BindStatus(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_STATUS_H_
