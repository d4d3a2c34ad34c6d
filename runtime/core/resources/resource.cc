#include "runtime/core/resources/resource.h"

namespace axletree {

void Resource::CheckAdmits(DType dtype, const PartialShape& shape, std::string_view subject) const {
  if (dtype != dtype_) throw InvalidArgument(subject, " is ", dtype, ", expected ", dtype_);
  shape_.CheckAdmits(shape, subject);
}

Array HandleOf(std::shared_ptr<Resource> resource) {
  return Array(DType::kResource, {}, std::move(resource));
}

Array NamedResources::Share(const std::string& name, const Array& offered) {
  if (name.empty()) return offered;
  const std::lock_guard lock(mutex_);
  return handles_.try_emplace(name, offered).first->second;
}

}  // namespace axletree
