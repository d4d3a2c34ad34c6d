#include "runtime/core/optimizers/registry.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/optimizers/passes.h"

namespace axletree {
namespace {

constexpr size_t kMostBytesOfOneConstant = 64 << 10;
constexpr size_t kMostBytesOfAllConstants = 16 << 20;

struct Registry {
  std::mutex mutex;
  std::map<std::string, bool> passes = {{"bypass_identities", true}, {"prune", true}};
  std::map<std::string, std::shared_ptr<const Optimizer>> optimizers;

  bool& Pass(const std::string& name) {
    if (!passes.contains(name)) throw Error(AX_NOT_FOUND, Concat("no pass is named '", name, "'"));
    return passes[name];
  }
};

// Never freed, since other threads may still be running ops while the process exits.
Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

std::shared_ptr<const Optimizer> OptimizerOf(const std::string& device_type) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().optimizers.find(device_type);
  return found == registry().optimizers.end() ? nullptr : found->second;
}

std::set<std::string> DeviceTypes(const FunctionBody& body) {
  std::set<std::string> types;
  for (size_t number : body.NeededNodes()) {
    const std::string& type = body.nodes[number].device.type;
    types.insert(type.empty() ? "CPU" : type);
  }
  return types;
}

// A pass works on the whole function, so any device type in use can turn it off.
void ApplyPasses(FunctionDefinition& function, const std::set<std::string>& types) {
  const auto is_on = [&](const char* pass) {
    return std::ranges::all_of(types, [&](const auto& type) { return PassIsOn(type, pass); });
  };
  if (is_on("bypass_identities")) BypassIdentities(function);
  if (is_on("prune")) Prune(function);
}

void Apply(const Optimizer& optimizer, FunctionDefinition& function) {
  std::vector<Node> lifted = LiftConstants(function, kMostBytesOfOneConstant);
  const OpDefRef shown = MakeFunction(function);
  if (!shown->body->has_callbacks && shown->body->constant_bytes <= kMostBytesOfAllConstants) {
    function = FunctionDefinition(*optimizer.optimize(*shown)->body);
  }
  RestoreConstants(function, std::move(lifted));
}

// `done` holds the result for each function that has been met, so each is optimised once.
OpDefRef Optimize(const OpDefRef& original, std::map<OpDefRef, OpDefRef>& done) {
  // Its attributes come from its nodes, so dropping one could change its signature.
  if (!original->body || !original->attrs.empty()) return original;
  if (done.contains(original)) return done[original];
  const std::set<std::string> types = DeviceTypes(*original->body);
  FunctionDefinition function = *original->body;
  ApplyPasses(function, types);
  for (Node& node : function.nodes) {
    const OpDefRef callee = Optimize(node.def, done);
    if (callee == node.def) continue;
    node.attrs = Attrs(callee->attrs);
    node.def = callee;
  }
  for (const std::string& type : types) {
    if (const auto optimizer = OptimizerOf(type)) {
      WithSubject(Concat("the optimizer for ", type), [&] { Apply(*optimizer, function); });
      ApplyPasses(function, types);
    }
  }
  return done[original] = MakeFunction(std::move(function));
}

}  // namespace

void AddOptimizer(const std::string& device_type, Optimizer optimizer) {
  const auto shared = std::make_shared<const Optimizer>(std::move(optimizer));
  const std::lock_guard lock(registry().mutex);
  if (registry().optimizers.try_emplace(device_type, shared).second) return;
  throw Error(AX_ALREADY_EXISTS, Concat("device type ", device_type, " already has an optimizer"));
}

void RemoveOptimizer(const std::string& device_type) {
  const auto removed = OptimizerOf(device_type);  // Outlives the lock.
  if (!removed) throw Error(AX_NOT_FOUND, Concat("device type ", device_type, " has no optimizer"));
  const std::lock_guard lock(registry().mutex);
  registry().optimizers.erase(device_type);
}

void SetPass(const std::string& pass, bool is_on) {
  const std::lock_guard lock(registry().mutex);
  registry().Pass(pass) = is_on;
}

bool PassIsOn(const std::string& device_type, const std::string& pass) {
  const auto optimizer = OptimizerOf(device_type);
  if (optimizer && optimizer->passes.contains(pass)) return optimizer->passes.at(pass);
  const std::lock_guard lock(registry().mutex);
  return registry().Pass(pass);
}

OpDefRef Optimize(OpDefRef function) {
  std::map<OpDefRef, OpDefRef> done;
  return Optimize(function, done);
}

}  // namespace axletree
