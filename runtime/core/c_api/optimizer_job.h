#ifndef AXLETREE_CORE_C_API_OPTIMIZER_JOB_H_
#define AXLETREE_CORE_C_API_OPTIMIZER_JOB_H_

#include <map>
#include <string>
#include <vector>

#include "axletree/optimizer_plugin.h"
#include "runtime/core/function.h"

struct ax_optimizer_job {
  explicit ax_optimizer_job(const axletree::FunctionBody& function);

  const axletree::FunctionBody& body;
  std::map<std::string, const axletree::Node*> nodes;
  std::vector<std::string> fetched;
  std::vector<std::string> preserved;
};

#endif  // AXLETREE_CORE_C_API_OPTIMIZER_JOB_H_
