/* Devices that a program defines with callbacks.
 *
 * The first of these that applies decides where an op runs:
 *
 * 1. Inputs on two different custom devices are AX_INVALID_ARGUMENT.
 * 2. The custom device of its inputs has a vote, and the op does not ask for a custom device.
 * 3. A variable among its inputs is on a custom device.
 * 4. It asks for a device.
 * 5. An input is on a custom device, and no variable among them is on a physical one.
 *
 * Callbacks may come on any thread, and on several at a time. Their arguments are borrowed, and the
 * runtime owns what they give back. They may execute ops in `context`.
 */

#ifndef AXLETREE_CUSTOM_DEVICE_H_
#define AXLETREE_CUSTOM_DEVICE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/buffer.h"
#include "axletree/context.h"
#include "axletree/op.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AX_CUSTOM_DEVICE_VERSION 1

/* Zero it, and set `struct_size` to its sizeof. */
typedef struct ax_custom_device {
  size_t struct_size;
  int32_t version; /* AX_CUSTOM_DEVICE_VERSION. Another is AX_FAILED_PRECONDITION. */

  /* Called once: when the device is removed and its tensors are gone, or if adding it fails. */
  ax_release_fn destroy;

  ax_status* (*copy_in)(void* state, ax_context* context, ax_tensor* tensor, ax_tensor** copy);

  /* Gives the value of one of the device's tensors on a CPU. */
  ax_status* (*copy_out)(void* state, ax_tensor* tensor, ax_tensor** copy);

  /* Fills the `count` slots. The op's device is the one that was asked for, which may be empty. */
  ax_status* (*execute)(void* state, ax_context* context, const ax_op* op, ax_tensor** outputs,
                        size_t count);

  /* Optional. See ax_tensor_pack. */
  ax_status* (*pack)(void* state, ax_context* context, ax_tensor* const* members, size_t count,
                     ax_tensor** packed);

  /* Optional. Says whether the op runs here or on a physical device. */
  ax_status* (*vote)(void* state, const ax_op* op, bool* runs_here);

  /* A physical device, such as another machine's, is placed like a CPU and not by the rules above.
   * The runtime copies inputs in for it, and itself runs any function that spans devices. */
  bool is_physical;

  /* Optional, for the device list. */
  int64_t memory;
  uint64_t incarnation;
} ax_custom_device;

/* The name must have all five fields. One that is taken is AX_ALREADY_EXISTS. The runtime copies
 * the record, and owns `state` from this call on. */
AX_EXPORT ax_status* ax_context_add_device(ax_context* context, const char* name,
                                           const ax_custom_device* device, void* state);

/* An unknown name is AX_NOT_FOUND. */
AX_EXPORT ax_status* ax_context_remove_device(ax_context* context, const char* name);

/* Zero it, and set `struct_size` to its sizeof. The shape is asked for only when it is needed. */
typedef struct ax_custom_tensor {
  size_t struct_size;
  ax_release_fn release;
  ax_status* (*rank)(void* data, size_t* rank);
  ax_status* (*length)(void* data, size_t axis, int64_t* length);
  ax_status* (*summarize)(void* data, ax_buffer* summary); /* Optional. */
} ax_custom_tensor;

/* Makes a tensor of the named device. `release(data)` is called exactly once: when the last
 * reference goes, or before returning an error. Reading the tensor copies it out, once. */
AX_EXPORT ax_status* ax_tensor_new_custom(ax_context* context, const char* device, ax_dtype dtype,
                                          const ax_custom_tensor* kind, void* data,
                                          ax_tensor** tensor);

/* The data of a tensor that was made with this very `kind`, else null. */
AX_EXPORT ax_status* ax_tensor_custom_data(const ax_tensor* tensor, const ax_custom_tensor* kind,
                                           void** data);

/* Writes the device's summary of the tensor, or nothing if there is none. */
AX_EXPORT ax_status* ax_tensor_summary(const ax_tensor* tensor, ax_buffer* summary);

/* Whether the tensor can be read at once, with no wait and no callback. */
AX_EXPORT bool ax_tensor_is_on_host(const ax_tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_CUSTOM_DEVICE_H_ */
