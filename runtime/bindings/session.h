#ifndef AXLETREE_BINDINGS_SESSION_H_
#define AXLETREE_BINDINGS_SESSION_H_

#include <nanobind/nanobind.h>

namespace axletree::bindings {

void BindSession(nanobind::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_SESSION_H_
