// The attributes of an op, as a tuple of (name, value) pairs.

#ifndef AXLETREE_BINDINGS_ATTRS_H_
#define AXLETREE_BINDINGS_ATTRS_H_

#include "axletree/op.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/status.h"

namespace axletree::bindings {

// Each value is read as the kind that the op declares.
void SetAttrs(ax_op* op, const nb::tuple& attrs, Workload& workload);
nb::tuple GetAttrs(const ax_op* op);

void BindAttrs(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_ATTRS_H_
