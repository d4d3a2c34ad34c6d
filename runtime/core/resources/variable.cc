#include "runtime/core/resources/variable.h"

#include "runtime/kernels/cast.h"
#include "runtime/kernels/elementwise.h"

namespace axletree {

const Array& Variable::value() const {
  if (!value_) throw FailedPrecondition("the variable has no value yet; assign one first");
  return *value_;
}

Array Variable::Read() const {
  const std::lock_guard lock(mutex_);
  return value();
}

void Variable::Assign(const Array& value) {
  CheckAdmits(value.dtype(), value.shape(), "the value");
  std::optional<Array> replaced = value.Frozen();
  const std::lock_guard lock(mutex_);
  value_.swap(replaced);
}

Array Variable::Add(const Array& delta) {
  CheckAdmits(delta.dtype(), {}, "the value");
  Array sum(WidenedType(delta.dtype()), delta.shape());
  const std::lock_guard lock(mutex_);
  PartialShape(value().shape()).CheckAdmits(delta.shape(), "the value");
  kernels::Add(kernels::Widened(value()), kernels::Widened(delta), sum);
  return *(value_ = kernels::AsType(sum, delta.dtype()));
}

}  // namespace axletree
