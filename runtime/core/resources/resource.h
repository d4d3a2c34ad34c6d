// State that outlives an op. A tensor of type kResource refers to it, in place of elements.

#ifndef AXLETREE_CORE_RESOURCES_RESOURCE_H_
#define AXLETREE_CORE_RESOURCES_RESOURCE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/base/array.h"
#include "runtime/base/error.h"

namespace axletree {

// Holds arrays of one type and of a partial shape.
class Resource {
 public:
  Resource(DType dtype, PartialShape shape);
  virtual ~Resource();

  const PartialShape& shape() const { return shape_; }

  // Refuses a type or shape that this cannot hold. `subject` is what has them.
  void CheckAdmits(DType dtype, const PartialShape& shape, std::string_view subject) const;

 protected:
  // Called under the lock in the child of a fork, where no other thread exists any more.
  virtual void ForgetOtherThreads() {}

  // A fork waits for it, so that the child finds the contents whole. Its holder must not call back.
  mutable std::mutex mutex_;

 private:
  struct Registry;

  const DType dtype_;
  const PartialShape shape_;
};

Array HandleOf(std::shared_ptr<Resource> resource);

template <class Kind>
Kind& ResourceIn(const Array& handle) {
  auto* resource = dynamic_cast<Kind*>(const_cast<Resource*>(handle.data<Resource>()));
  if (resource == nullptr) throw InvalidArgument("the resource is not a ", Kind::kName);
  return *resource;
}

class NamedResources {
 public:
  // The first handle that was offered under the name. The empty name is never shared.
  Array Share(const std::string& name, const Array& offered);

 private:
  std::mutex mutex_;
  std::map<std::string, Array> handles_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_RESOURCES_RESOURCE_H_
