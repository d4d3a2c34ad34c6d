#ifndef AXLETREE_CORE_RESOURCES_VARIABLE_H_
#define AXLETREE_CORE_RESOURCES_VARIABLE_H_

#include <optional>

#include "runtime/core/resources/resource.h"

namespace axletree {

// Assigning replaces the array, so what was read before never changes.
class Variable : public Resource {
 public:
  static constexpr const char* kName = "variable";

  using Resource::Resource;

  Array Read() const;
  void Assign(const Array& value);

  // In one step, so that no concurrent update is lost. Gives the sum.
  Array Add(const Array& delta);

 private:
  const Array& value() const;

  std::optional<Array> value_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_RESOURCES_VARIABLE_H_
