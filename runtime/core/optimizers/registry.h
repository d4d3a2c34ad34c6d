// The optimizers of the process, one for each device type. See axletree/optimizer.h.

#ifndef AXLETREE_CORE_OPTIMIZERS_REGISTRY_H_
#define AXLETREE_CORE_OPTIMIZERS_REGISTRY_H_

#include <functional>
#include <map>
#include <string>

#include "runtime/core/function.h"

namespace axletree {

struct Optimizer {
  std::map<std::string, bool> passes;  // Those that it turns on or off.
  std::function<OpDefRef(const OpDef&)> optimize;
};

void AddOptimizer(const std::string& device_type, Optimizer optimizer);
void RemoveOptimizer(const std::string& device_type);

void SetPass(const std::string& pass, bool is_on);
bool PassIsOn(const std::string& device_type, const std::string& pass);

OpDefRef Optimize(OpDefRef function);

}  // namespace axletree

#endif  // AXLETREE_CORE_OPTIMIZERS_REGISTRY_H_
