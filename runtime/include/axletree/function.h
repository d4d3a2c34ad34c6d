/* Functions: named computations that a context runs like its primitives. */

#ifndef AXLETREE_FUNCTION_H_
#define AXLETREE_FUNCTION_H_

#include <stddef.h>

#include "axletree/context.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_function ax_function;

/* Computes a function. The inputs are borrowed and have the declared types. Each output slot starts
 * as null and takes a reference, which the runtime then owns, as it does the returned status.
 *
 * The callback may execute ops in `context`; they run at once, even if it is asynchronous. It may
 * be called on any thread, and on several at a time.
 */
typedef ax_status* (*ax_function_fn)(void* state, ax_context* context, ax_tensor* const* inputs,
                                     ax_tensor** outputs);

/* Makes a function whose arguments are named "input0", "input1", ... and "output0", ...
 *
 * The optional `release(state)` is called exactly once: when no caller, context or op refers to the
 * function any more, or before returning an error.
 */
AX_EXPORT ax_status* ax_function_from_callback(const char* name, const ax_dtype* input_types,
                                               size_t num_inputs, const ax_dtype* output_types,
                                               size_t num_outputs, ax_function_fn callback,
                                               ax_release_fn release, void* state,
                                               ax_function** function);

AX_EXPORT void ax_function_delete(ax_function* function);

/* The context takes a reference of its own. A name that another function has is AX_ALREADY_EXISTS.
 * A function hides a primitive of its name, so that a new primitive cannot break a program. */
AX_EXPORT ax_status* ax_context_add_function(ax_context* context, const ax_function* function);

/* Ops that already name the function keep working. An unknown name is AX_NOT_FOUND. */
AX_EXPORT ax_status* ax_context_remove_function(ax_context* context, const char* name);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_FUNCTION_H_ */
