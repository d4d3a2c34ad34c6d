#include "runtime/core/resources/resource.h"

#include <set>

#include "runtime/base/system.h"

namespace axletree {

// All resources of the process. It is never destroyed, since some may outlive the start of an exit.
struct Resource::Registry {
  static Registry& Get() {
    static Registry& registry = *[] {
      os::CallAroundFork(LockAll, UnlockAll, ResumeInChild);
      return new Registry;
    }();
    return registry;
  }

  static void LockAll() {
    Get().mutex.lock();
    for (Resource* resource : Get().all) resource->mutex_.lock();
  }

  static void UnlockAll() {
    for (Resource* resource : Get().all) resource->mutex_.unlock();
    Get().mutex.unlock();
  }

  static void ResumeInChild() {
    for (Resource* resource : Get().all) resource->ForgetOtherThreads();
    UnlockAll();
  }

  std::mutex mutex;
  std::set<Resource*> all;
};

Resource::Resource(DType dtype, PartialShape shape) : dtype_(dtype), shape_(std::move(shape)) {
  const std::lock_guard lock(Registry::Get().mutex);
  Registry::Get().all.insert(this);
}

Resource::~Resource() {
  const std::lock_guard lock(Registry::Get().mutex);
  Registry::Get().all.erase(this);
}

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
