/* Functions: named computations that a context runs like its primitives. */

#ifndef AXLETREE_FUNCTION_H_
#define AXLETREE_FUNCTION_H_

#include <stddef.h>

#include "axletree/context.h"
#include "axletree/op.h"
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

/* Sets `*count` to the number of functions added, and gives the first `capacity`, by name. */
AX_EXPORT ax_status* ax_context_functions(const ax_context* context, ax_function** functions,
                                          size_t capacity, size_t* count);

/* Like ax_op_new, for a function that need not have been added. */
AX_EXPORT ax_status* ax_op_new_call(ax_context* context, const ax_function* function, ax_op** op);

/* The function that the op calls, or null for a primitive. */
AX_EXPORT ax_status* ax_op_function(const ax_op* op, ax_function** function);

/* A gradient function takes an op's inputs, and then a gradient for each floating-point output. It
 * returns the gradients of as many leading inputs as it likes; the others get none. What it returns
 * for an integer or bool input is ignored.
 *
 * This adds both functions and attaches one to the other. Attaching a second, different one is
 * AX_INVALID_ARGUMENT. On failure the context is unchanged.
 */
AX_EXPORT ax_status* ax_context_add_gradient(ax_context* context, const ax_function* function,
                                             const ax_function* gradient);

/* The gradient function of a complete op: the one attached to its function, or null if there is
 * none. A primitive always has one, which serves any inputs of the same types and ranks. */
AX_EXPORT ax_status* ax_op_gradient(const ax_op* op, ax_function** gradient);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_FUNCTION_H_ */
