#ifndef AXLETREE_BINDINGS_DEVICES_H_
#define AXLETREE_BINDINGS_DEVICES_H_

#include "runtime/bindings/context.h"

namespace axletree::bindings {

// Device names, packing, and devices whose callbacks are the methods of a Python object.
void BindDevices(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_DEVICES_H_
