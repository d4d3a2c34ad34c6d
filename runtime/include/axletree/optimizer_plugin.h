/* What a graph-optimizer plugin implements, and what it can ask about its job.
 *
 * Each record starts with its size, up to the end of its last field, and a spare pointer that is
 * null. The host zeroes the records and writes its own sizes. The plugin then writes the sizes that
 * it was compiled with, and its fields. Neither touches a field beyond the other's size.
 */

#ifndef AXLETREE_OPTIMIZER_PLUGIN_H_
#define AXLETREE_OPTIMIZER_PLUGIN_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/buffer.h"
#include "axletree/status.h"
#include "axletree/tensor.h"
#include "axletree/version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this interface. The major number rises only with a change that breaks plugins. */
#define AX_OPTIMIZER_MAJOR 1
#define AX_OPTIMIZER_MINOR 0
#define AX_OPTIMIZER_PATCH 0

typedef struct ax_optimizer_job ax_optimizer_job;

typedef struct ax_optimizer {
  size_t struct_size;
  void* spare;

  /* Optional, but the first needs the second. Created when its device type is first used. */
  ax_status* (*create)(void** state);
  ax_release_fn destroy;

  /* Gets a serialised function, and writes one with the same inputs and outputs. Calls never
   * overlap. Constants of over 64 KiB appear as further inputs. A function is not shown if it calls
   * a callback, or if it and its callees still hold over 16 MiB of constants. */
  ax_status* (*optimize)(void* state, const void* graph, size_t size, const ax_optimizer_job* job,
                         ax_buffer* optimized);
} ax_optimizer;
#define AX_OPTIMIZER_SIZE AX_SIZE_THROUGH(ax_optimizer, optimize)

typedef int32_t ax_pass_choice;
enum { AX_PASS_DEFAULT = 0, AX_PASS_ON = 1, AX_PASS_OFF = 2 };

typedef struct ax_optimizer_passes {
  size_t struct_size;
  void* spare;
  ax_pass_choice bypass_identities;
  ax_pass_choice prune;
} ax_optimizer_passes;
#define AX_OPTIMIZER_PASSES_SIZE AX_SIZE_THROUGH(ax_optimizer_passes, prune)

typedef struct ax_optimizer_plugin {
  size_t struct_size;
  void* spare;

  /* The host sets these. */
  int32_t major;
  int32_t minor;
  int32_t patch;
  ax_optimizer* optimizer;
  ax_optimizer_passes* passes;

  /* Such as "CPU". The host copies it. */
  const char* device_type;
} ax_optimizer_plugin;
#define AX_OPTIMIZER_PLUGIN_SIZE AX_SIZE_THROUGH(ax_optimizer_plugin, device_type)

/* The plugin defines this. */
AX_PLUGIN_EXPORT ax_status* ax_init_optimizer_plugin(ax_optimizer_plugin* plugin);

typedef int32_t ax_node_list;
enum {
  AX_FETCHED_NODES = 1,  /* One for each output, in order. */
  AX_PRESERVED_NODES = 2 /* Feeds, fetches, effects and makers of state: keep them as they are. */
};

/* First ask how many names there are and how many bytes they take, terminators included. Then
 * supply that much room; less is AX_INVALID_ARGUMENT. The names point into `storage`. */
AX_EXPORT ax_status* ax_optimizer_job_list_size(const ax_optimizer_job* job, ax_node_list list,
                                                size_t* count, size_t* bytes);
AX_EXPORT ax_status* ax_optimizer_job_list(const ax_optimizer_job* job, ax_node_list list,
                                           const char** names, size_t count, char* storage,
                                           size_t bytes);

typedef int32_t ax_side;
enum { AX_INPUTS = 1, AX_OUTPUTS = 2 };

/* What is known of a node's inputs or outputs without running it. An unknown name is AX_NOT_FOUND,
 * and an index past the last is AX_OUT_OF_RANGE. The lengths are borrowed from the job. */
AX_EXPORT ax_status* ax_optimizer_job_tensor(const ax_optimizer_job* job, const char* node,
                                             ax_side side, size_t index, ax_dtype* dtype,
                                             ax_partial_shape* shape);

/* The signature of a primitive, or of a function that the graph calls. An argument has a fixed
 * type, or else `*dtype` is 0 and an attribute decides. Strings are borrowed from the job. */
AX_EXPORT ax_status* ax_optimizer_job_signature(const ax_optimizer_job* job, const char* op,
                                                size_t* num_inputs, size_t* num_outputs,
                                                bool* is_stateful);
AX_EXPORT ax_status* ax_optimizer_job_argument(const ax_optimizer_job* job, const char* op,
                                               ax_side side, size_t index, const char** name,
                                               ax_dtype* dtype, const char** type_attr);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_OPTIMIZER_PLUGIN_H_ */
