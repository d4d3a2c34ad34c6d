/* Sessions: they run parts of a graph, and hold its variables and queues.
 *
 * Time limits are in microseconds, and 0 is none. Passing one is AX_DEADLINE_EXCEEDED.
 */

#ifndef AXLETREE_SESSION_H_
#define AXLETREE_SESSION_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/buffer.h"
#include "axletree/context.h"
#include "axletree/device.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_session ax_session;

/* The session keeps the graph's nodes alive, and sees those that are added later. The optional
 * `options` choose its devices. `time_limit` holds for each call that has none of its own. */
AX_EXPORT ax_status* ax_session_new(const ax_context* graph, const ax_context_options* options,
                                    int64_t time_limit, ax_session** session);

/* Calls in progress fail with AX_CANCELLED, and later ones with AX_FAILED_PRECONDITION. */
AX_EXPORT ax_status* ax_session_close(ax_session* session);

/* No call may be in progress. */
AX_EXPORT void ax_session_delete(ax_session* session);

AX_EXPORT ax_status* ax_session_list_devices(const ax_session* session, ax_device_list** list);

/* Zero it, and set `struct_size` to its sizeof: later versions may add fields at the end. */
typedef struct ax_run_spec {
  size_t struct_size;

  /* Each of the traced `feeds` takes the value at its index, and is not computed. */
  ax_tensor* const* feeds;
  ax_tensor* const* values;
  size_t num_feeds;

  ax_tensor* const* fetches;
  size_t num_fetches;

  /* Nodes to run for their effects. */
  const size_t* targets;
  size_t num_targets;

  /* Optional: what ax_run_options_serialize wrote. */
  const void* options;
  size_t options_size;

  /* Optional. If the options ask for a trace, this gets it, as JSON in Chrome's trace format. */
  ax_buffer* metadata;
} ax_run_spec;

AX_EXPORT ax_status* ax_run_options_serialize(int64_t time_limit, bool trace, ax_buffer* buffer);

/* Runs the nodes that are needed, in the order of their numbers, on the calling thread. `results`
 * has a slot for each fetch. On failure every slot is null. */
AX_EXPORT ax_status* ax_session_run(ax_session* session, const ax_run_spec* spec,
                                    ax_tensor** results);

/* Put into and take from the graph's "fifo_queue" whose "shared_name" is `queue`, waiting for room
 * or for an element. An unknown name is AX_NOT_FOUND. Once the queue is closed, putting is
 * AX_CANCELLED, and taking more than is left is AX_OUT_OF_RANGE. */
AX_EXPORT ax_status* ax_session_put(ax_session* session, const char* queue, ax_tensor* element,
                                    int64_t time_limit);
AX_EXPORT ax_status* ax_session_take(ax_session* session, const char* queue, int64_t time_limit,
                                     ax_tensor** element);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_SESSION_H_ */
