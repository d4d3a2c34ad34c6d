#include <mutex>
#include <optional>

#include "runtime/base/system.h"
#include "runtime/core/c_api/boundary.h"
#include "runtime/core/c_api/optimizer_job.h"
#include "runtime/core/optimizers/registry.h"
#include "runtime/core/wire/function.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

void Require(bool is_set, const char* field, const char* record) {
  if (!is_set) throw FailedPrecondition("'", field, "' of ", record, " is not set");
}

// Leaves out what lies beyond the size that the plugin declared.
template <class Record>
Record Declared(const Record& record, const char* name) {
  Require(record.struct_size != 0, "struct_size", name);
  return ReadRecord(&record, name);
}

bool HaveSameTypes(const std::vector<ArgDef>& a, const std::vector<ArgDef>& b) {
  return std::ranges::equal(a, b, {}, &ArgDef::fixed_type, &ArgDef::fixed_type);
}

void CheckResult(const OpDef& before, const ax_optimizer_job& job, const OpDef& after) {
  if (!HaveSameTypes(before.inputs, after.inputs) || !after.attrs.empty() ||
      !HaveSameTypes(before.outputs, after.outputs)) {
    throw Error(AX_INTERNAL, "it changed the signature of the function");
  }
  const ax_optimizer_job result(*after.body);
  for (const std::string& name : job.preserved) {
    if (!result.nodes.contains(name)) throw Error(AX_INTERNAL, Concat("it removed '", name, "'"));
  }
}

class Plugin {
 public:
  explicit Plugin(const ax_optimizer& callbacks) : callbacks_(callbacks) {
    Require(callbacks.optimize != nullptr, "optimize", "ax_optimizer");
    Require(callbacks.create == nullptr || callbacks.destroy != nullptr, "destroy", "ax_optimizer");
  }

  OpDefRef Optimize(const OpDef& function) {
    const std::string graph = wire::SerializeFunction(function);
    // The plugin's own view, in which the names of nodes are sure to be unique.
    const OpDefRef parsed = wire::ParseFunction(graph);
    const ax_optimizer_job job(*parsed->body);
    ax_buffer optimized;
    const std::lock_guard lock(mutex_);
    ThrowIfFailed(callbacks_.optimize(State(), graph.data(), graph.size(), &job, &optimized));
    OpDefRef result = wire::ParseFunction(optimized.bytes);
    CheckResult(function, job, *result);
    return result;
  }

 private:
  void* State() {
    if (!state_ && callbacks_.create != nullptr) {
      void* created = nullptr;
      ThrowIfFailed(callbacks_.create(&created));
      state_ = OwnState(callbacks_.destroy, created);
    }
    return state_ ? state_->get() : nullptr;
  }

  const ax_optimizer callbacks_;
  std::mutex mutex_;
  std::optional<std::shared_ptr<void>> state_;
};

std::map<std::string, bool> Overrides(const ax_optimizer_passes& passes) {
  std::map<std::string, bool> overrides;
  for (const auto& [name, choice] : {std::pair("bypass_identities", passes.bypass_identities),
                                     std::pair("prune", passes.prune)}) {
    if (choice == AX_PASS_ON || choice == AX_PASS_OFF) overrides[name] = choice == AX_PASS_ON;
  }
  return overrides;
}

void Register(decltype(&ax_init_optimizer_plugin) initialise) {
  ax_optimizer callbacks = {};
  ax_optimizer_passes passes = {};
  callbacks.struct_size = AX_OPTIMIZER_SIZE;
  passes.struct_size = AX_OPTIMIZER_PASSES_SIZE;
  ax_optimizer_plugin record = {AX_OPTIMIZER_PLUGIN_SIZE,
                                nullptr,
                                AX_OPTIMIZER_MAJOR,
                                AX_OPTIMIZER_MINOR,
                                AX_OPTIMIZER_PATCH,
                                &callbacks,
                                &passes,
                                nullptr};
  ThrowIfFailed(initialise(&record));
  const char* type = Declared(record, "ax_optimizer_plugin").device_type;
  Require(type != nullptr && *type != '\0', "device_type", "ax_optimizer_plugin");
  const auto plugin = std::make_shared<Plugin>(Declared(callbacks, "ax_optimizer"));
  AddOptimizer(type, {Overrides(Declared(passes, "ax_optimizer_passes")),
                      [plugin](const OpDef& function) { return plugin->Optimize(function); }});
}

}  // namespace

ax_status* ax_optimizer_load(const char* path) {
  return Guard([&] {
    WithSubject(NonNull(path, "path"), [&] {
      void* entry = os::LoadFunction(path, "ax_init_optimizer_plugin");
      Register(reinterpret_cast<decltype(&ax_init_optimizer_plugin)>(entry));
    });
  });
}

ax_status* ax_optimizer_remove(const char* device_type) {
  return Guard([&] { RemoveOptimizer(NonNull(device_type, "device_type")); });
}

ax_status* ax_optimizer_set_pass(const char* pass, bool is_on) {
  return Guard([&] { SetPass(NonNull(pass, "pass"), is_on); });
}

ax_status* ax_optimizer_pass_is_on(const char* device_type, const char* pass, bool* is_on) {
  return Produce(is_on, "is_on", [&] {
    return PassIsOn(NonNull(device_type, "device_type"), NonNull(pass, "pass"));
  });
}

ax_status* ax_function_optimize(const ax_function* function, ax_function** optimized) {
  return Produce(optimized, "optimized",
                 [&] { return new ax_function{Optimize(NonNull(function, "function")->def)}; });
}
