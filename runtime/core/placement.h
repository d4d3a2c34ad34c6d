// Choosing the device of an op, and bringing the op and its inputs there.

#ifndef AXLETREE_CORE_PLACEMENT_H_
#define AXLETREE_CORE_PLACEMENT_H_

#include "runtime/core/op_def.h"

namespace axletree {

// Custom devices have the rules of axletree/custom_device.h. Otherwise an op runs on a device that
// fits what it asks for: that of its variable or queue, of its first input on an added device, of
// its first input, or else the first. A variable that is out of that device's reach draws it
// anyway.
DeviceRef Place(const OpDefRef& def, const Call& call);

Tensors RunOn(const DeviceRef& device, const OpDefRef& def, const Call& call,
              const TypeList& types);

TensorRef CopyTo(Context& context, const Tensor& tensor, const DeviceRef& device);
TensorRef Pack(Context& context, Tensors members);

}  // namespace axletree

#endif  // AXLETREE_CORE_PLACEMENT_H_
