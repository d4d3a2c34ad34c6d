#ifndef AXLETREE_BINDINGS_CONTEXT_H_
#define AXLETREE_BINDINGS_CONTEXT_H_

#include <nanobind/nanobind.h>

namespace axletree::bindings {

void BindContext(nanobind::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_CONTEXT_H_
