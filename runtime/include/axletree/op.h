/* Ops: one call of a primitive or function, built up and then executed. */

#ifndef AXLETREE_OP_H_
#define AXLETREE_OP_H_

#include <stddef.h>
#include <stdint.h>

#include "axletree/context.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_op ax_op;

/* An unknown name is AX_NOT_FOUND. Delete the op before its context. */
AX_EXPORT ax_status* ax_op_new(ax_context* context, const char* name, ax_op** op);

AX_EXPORT void ax_op_delete(ax_op* op);

/* Makes the op as if new: no inputs, attributes or device. On failure it is unchanged. */
AX_EXPORT ax_status* ax_op_reset(ax_op* op, const char* name);

/* The name is borrowed until the op is reset or deleted. */
AX_EXPORT ax_status* ax_op_name(const ax_op* op, const char** name);

/* Asks for a device, by all or part of its name, such as "/device:CPU:0". This replaces an earlier
 * request. Null or empty leaves the choice open. */
AX_EXPORT ax_status* ax_op_set_device(ax_op* op, const char* device);

/* The device asked for or, once the op has been executed, the full name of the chosen one. It is
 * borrowed until the op next changes. */
AX_EXPORT ax_status* ax_op_device(const ax_op* op, const char** device);

/* Adds the next input, and infers its type attribute if that is not set.
 *
 * If the next input is a list, this adds one member and turns inference off until the op is reset:
 * the caller then sets whatever attributes are still missing.
 */
AX_EXPORT ax_status* ax_op_add_input(ax_op* op, ax_tensor* input);

/* Adds the next input, a list, and infers its length and type, or its types if they may differ. */
AX_EXPORT ax_status* ax_op_add_input_list(ax_op* op, ax_tensor* const* inputs, size_t count);

/* Read back the tensors added so far, with lists flattened. `*input` is borrowed from the op. */
AX_EXPORT ax_status* ax_op_input_count(const ax_op* op, size_t* count);
AX_EXPORT ax_status* ax_op_input_at(const ax_op* op, size_t index, ax_tensor** input);

/* How many tensors a named input or output stands for. On failure `*length` is -1: with
 * AX_FAILED_PRECONDITION while the attributes leave it open, and AX_INVALID_ARGUMENT for an unknown
 * name. */
AX_EXPORT ax_status* ax_op_input_length(const ax_op* op, const char* name, int64_t* length);
AX_EXPORT ax_status* ax_op_output_length(const ax_op* op, const char* name, int64_t* length);

/* Calls off the ops that carry it, from any thread: a function fails before its next node, and a
 * wait on a queue ends, with AX_CANCELLED. */
typedef struct ax_cancellation ax_cancellation;
AX_EXPORT ax_status* ax_cancellation_new(ax_cancellation** cancellation);
AX_EXPORT void ax_cancellation_delete(ax_cancellation* cancellation);
AX_EXPORT ax_status* ax_cancellation_cancel(ax_cancellation* cancellation);

/* The op keeps a reference until it is reset. It then runs in the call, even if its context is
 * asynchronous, so the threads of a custom device can use that context. */
AX_EXPORT ax_status* ax_op_set_cancellation(ax_op* op, const ax_cancellation* cancellation);

/* Executes the op, which keeps its inputs and attributes and can be executed again.
 *
 * `outputs` has room for `capacity` tensors; too little is AX_INVALID_ARGUMENT, and nothing runs.
 * `*count` is how many were produced. Every other slot is set to null.
 */
AX_EXPORT ax_status* ax_op_execute(ax_op* op, ax_tensor** outputs, size_t capacity, size_t* count);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_OP_H_ */
