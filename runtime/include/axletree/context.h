/* Contexts: what ops are looked up in and run by. */

#ifndef AXLETREE_CONTEXT_H_
#define AXLETREE_CONTEXT_H_

#include <stdbool.h>
#include <stdint.h>

#include "axletree/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_context ax_context;
typedef struct ax_context_options ax_context_options;

AX_EXPORT ax_status* ax_context_options_new(ax_context_options** options);

AX_EXPORT void ax_context_options_delete(ax_context_options* options);

/* An asynchronous context checks types in ax_op_execute, and then runs its ops in order on a thread
 * of its own. The default is to run them in the call. */
AX_EXPORT ax_status* ax_context_options_set_async(ax_context_options* options, bool asynchronous);

/* Makes CPU devices 0 to `count` - 1 available. The default is 1 and the limit 1024. */
AX_EXPORT ax_status* ax_context_options_set_cpu_devices(ax_context_options* options, int64_t count);

/* An op that waits on a queue calls `is_interrupted` on its thread about 50 times a second. So
 * does a function between its nodes, about 20 times a second. Either fails with AX_CANCELLED once
 * that returns true. Null, the default, turns this off. */
AX_EXPORT ax_status* ax_context_options_set_interrupt_check(ax_context_options* options,
                                                            bool (*is_interrupted)(void));

/* `options` is optional. */
AX_EXPORT ax_status* ax_context_new(const ax_context_options* options, ax_context** context);

/* Finishes pending work and deletes the context. Its tensors stay valid. While one of its ops is
 * alive this is AX_FAILED_PRECONDITION, and the context stays usable. */
AX_EXPORT ax_status* ax_context_delete(ax_context* context);

/* Finishes pending work and returns the first error of an asynchronous op. Until that error is
 * cleared, every later op fails with it too. */
AX_EXPORT ax_status* ax_context_wait(ax_context* context);

/* Finishes pending work and forgets its error. Tensors that failed stay failed. */
AX_EXPORT ax_status* ax_context_clear_error(ax_context* context);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_CONTEXT_H_ */
