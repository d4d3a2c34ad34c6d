// What stands behind a device that a program added. See axletree/custom_device.h.

#ifndef AXLETREE_CORE_BACKEND_H_
#define AXLETREE_CORE_BACKEND_H_

#include <optional>
#include <string>

#include "runtime/core/op_def.h"

namespace axletree {

class Backend {
 public:
  virtual ~Backend() = default;

  virtual TensorRef CopyIn(Context& context, const TensorRef& tensor) const = 0;
  virtual Array CopyOut(const Tensor& tensor) const = 0;
  virtual Tensors Execute(const OpDefRef& def, const Call& call, const TypeList& types) const = 0;
  virtual TensorRef Pack(Context& context, TensorSpan members) const = 0;

  // Empty if the device has no vote.
  virtual std::optional<bool> Vote(const OpDefRef& def, const Call& call) const = 0;
};

// What one of its tensors holds.
class OpaqueData {
 public:
  virtual ~OpaqueData() = default;

  virtual Shape Lengths() const = 0;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_BACKEND_H_
