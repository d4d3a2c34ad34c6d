// Quicker forms of some Python functions, for ops outside every `with` block. Each handles the
// commonest arguments, and leaves all others to the function. In Python, each call on the way to
// the core costs a tenth of a small op.

#ifndef AXLETREE_BINDINGS_SHORTCUTS_H_
#define AXLETREE_BINDINGS_SHORTCUTS_H_

#include <nanobind/nanobind.h>

namespace axletree::bindings {

void BindShortcuts(nanobind::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_SHORTCUTS_H_
