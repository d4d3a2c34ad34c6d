/* An optimizer plugin that reports on its job, and that macros make wrong in many ways.
 *
 * TYPE is its device type. TWEAK is a statement at the end of its entry function, and ANSWER one at
 * the end of its callback.
 */

#include <stdio.h>
#include <string.h>

#include "axletree/optimizer_plugin.h"

char report[2048];
int created, destroyed, calls;

#define SAY(...) sprintf(report + strlen(report), __VA_ARGS__)

static ax_code code_of(ax_status* status) {
  const ax_code code = ax_status_code(status);
  ax_status_delete(status);
  return code;
}

static ax_status* create(void** state) { return ++created, *state = &calls, (ax_status*)NULL; }
static void destroy(void* state) { destroyed += state == &calls; }

static void describe(const ax_optimizer_job* job) {
  const char *names[16], *name, *attr;
  char storage[256];
  size_t count, bytes, inputs, outputs;
  ax_dtype dtype;
  ax_partial_shape shape;
  bool is_stateful;
  report[0] = '\0';
  for (ax_node_list list = AX_FETCHED_NODES; list <= AX_PRESERVED_NODES; ++list) {
    ax_optimizer_job_list_size(job, list, &count, &bytes);
    SAY("short:%d", code_of(ax_optimizer_job_list(job, list, names, count, storage, bytes - 1)));
    ax_optimizer_job_list(job, list, names, count, storage, bytes);
    for (size_t i = 0; i < count; ++i) SAY(" %s", names[i]);
    SAY("\n");
  }
  for (ax_side side = AX_INPUTS; side <= AX_OUTPUTS; ++side) {
    for (size_t i = 0; !code_of(ax_optimizer_job_tensor(job, "sum", side, i, &dtype, &shape));
         ++i) {
      SAY("side %d: type %d, rank %d\n", side, dtype, (int)shape.rank);
    }
  }
  for (const char** op = (const char*[]){"where", "inner", "absent", NULL}; *op != NULL; ++op) {
    if (code_of(ax_optimizer_job_signature(job, *op, &inputs, &outputs, &is_stateful))) continue;
    ax_optimizer_job_argument(job, *op, AX_INPUTS, inputs - 1, &name, &dtype, &attr);
    SAY("%s: %d to %d, last %s %d '%s'\n", *op, (int)inputs, (int)outputs, name, dtype, attr);
  }
}

static ax_status* optimize(void* state, const void* graph, size_t size, const ax_optimizer_job* job,
                           ax_buffer* optimized) {
  if (state != NULL) ++*(int*)state;
  describe(job);
  ANSWER;
  return ax_buffer_append(optimized, graph, size);
}

ax_status* ax_init_optimizer_plugin(ax_optimizer_plugin* plugin) {
  ax_optimizer* optimizer = plugin->optimizer;
  ax_optimizer_passes* passes = plugin->passes;
  const size_t room = passes->struct_size;
  SAY("%d.%d.%d, zeroed %d, room %d", plugin->major, plugin->minor, plugin->patch,
      !plugin->spare && !plugin->device_type && !optimizer->optimize && !passes->bypass_identities,
      (int)room);
  plugin->struct_size = AX_OPTIMIZER_PLUGIN_SIZE;
  plugin->device_type = TYPE;
  *optimizer = (ax_optimizer){AX_OPTIMIZER_SIZE, NULL, create, destroy, optimize};
  passes->struct_size = AX_OPTIMIZER_PASSES_SIZE;
  TWEAK;
  return NULL;
}
