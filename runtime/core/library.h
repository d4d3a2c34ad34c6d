#ifndef AXLETREE_CORE_LIBRARY_H_
#define AXLETREE_CORE_LIBRARY_H_

#include <atomic>
#include <functional>
#include <map>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/op_def.h"

namespace axletree {

// The functions that a context knows by name, and their gradients.
class Library {
 public:
  // A function, else a primitive.
  OpDefRef Find(std::string_view name) const;

  // Adds both, or on failure neither. `gradient` is optional.
  void Add(const OpDefRef& function, const OpDefRef& gradient = nullptr);
  void Remove(std::string_view name);

  // Null if there is none.
  OpDefRef GradientOf(const OpDefRef& function) const;

  std::vector<OpDefRef> functions() const;

 private:
  struct Entry {
    OpDefRef function;
    OpDefRef gradient;
  };

  // Most contexts never get a function, and their ops need not take the lock.
  std::atomic<bool> was_added_to_ = false;
  mutable std::shared_mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_LIBRARY_H_
