#include <exception>

#include "runtime/plugins/optimizer/calls.h"
#include "runtime/plugins/optimizer/rewriter.h"

namespace axletree_optimizer {
namespace {

ax_status* Create(void** state) {
  ax_context* evaluator = nullptr;
  ax_status* status = ax_context_new(nullptr, &evaluator);
  *state = evaluator;
  return status;
}

void Destroy(void* state) { DeleteContext(static_cast<ax_context*>(state)); }

ax_status* Optimize(void* state, const void* graph, size_t size, const ax_optimizer_job* job,
                    ax_buffer* optimized) {
  try {
    Rewrite(static_cast<ax_context*>(state), graph, size, job, optimized);
    return nullptr;
  } catch (const Status& status) {
    return ax_status_new(ax_status_code(status.get()), ax_status_message(status.get()));
  } catch (const std::exception& error) {
    return ax_status_new(AX_INTERNAL, error.what());
  }
}

}  // namespace
}  // namespace axletree_optimizer

ax_status* ax_init_optimizer_plugin(ax_optimizer_plugin* plugin) {
  using namespace axletree_optimizer;
  if (plugin->major != AX_OPTIMIZER_MAJOR) {
    return ax_status_new(AX_FAILED_PRECONDITION, "it was built for another major version");
  }
  plugin->struct_size = AX_OPTIMIZER_PLUGIN_SIZE;
  plugin->device_type = "CPU";
  *plugin->optimizer = {AX_OPTIMIZER_SIZE, nullptr, Create, Destroy, Optimize};
  plugin->passes->struct_size = AX_OPTIMIZER_PASSES_SIZE;
  return nullptr;
}
