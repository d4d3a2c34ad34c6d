/* Devices: where tensors live and ops run. */

#ifndef AXLETREE_DEVICE_H_
#define AXLETREE_DEVICE_H_

#include <stddef.h>
#include <stdint.h>

#include "axletree/context.h"
#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A snapshot, which may outlive its context. */
typedef struct ax_device_list ax_device_list;

AX_EXPORT ax_status* ax_context_list_devices(const ax_context* context, ax_device_list** list);

AX_EXPORT void ax_device_list_delete(ax_device_list* list);

AX_EXPORT ax_status* ax_device_list_count(const ax_device_list* list, size_t* count);

/* Strings are borrowed from the list. The incarnation is never 0, and differs between contexts.
 * A bad index is AX_OUT_OF_RANGE, and gives null, null, -1 and 0. */
AX_EXPORT ax_status* ax_device_list_name(const ax_device_list* list, size_t index,
                                         const char** name);
AX_EXPORT ax_status* ax_device_list_type(const ax_device_list* list, size_t index,
                                         const char** type);
AX_EXPORT ax_status* ax_device_list_memory(const ax_device_list* list, size_t index,
                                           int64_t* bytes);
AX_EXPORT ax_status* ax_device_list_incarnation(const ax_device_list* list, size_t index,
                                                uint64_t* incarnation);

/* Copies to the first device that fits the name. If none does, this is AX_INVALID_ARGUMENT. */
AX_EXPORT ax_status* ax_tensor_copy_to_device(ax_tensor* tensor, ax_context* context,
                                              const char* device, ax_tensor** copy);

/* Joins tensors of one type and shape, at least one, into a handle of that type and shape. An op
 * that is given the handle gets the member on its own device; one that is not placed gets the
 * first. If a member is on a custom device, the first such device packs the list instead. */
AX_EXPORT ax_status* ax_tensor_pack(ax_context* context, ax_tensor* const* members, size_t count,
                                    ax_tensor** packed);

/* Lets the context's CPU devices also be found under another "/job:NAME/replica:N/task:N": that of
 * this process in a cluster. The empty name undoes it. */
AX_EXPORT ax_status* ax_context_set_local_task(ax_context* context, const char* task);

/* What an op does with an input that is on another device. Inside a function it is always copied.
 */
typedef int32_t ax_copy_policy;
enum {
  AX_COPY_DEFAULT = 0, /* For a context, automatic. For a thread, as its context says. */
  AX_COPY_AUTOMATIC = 1,
  AX_COPY_EXPLICIT = 2 /* The op fails with AX_INVALID_ARGUMENT. */
};

AX_EXPORT ax_status* ax_context_options_set_copy_policy(ax_context_options* options,
                                                        ax_copy_policy policy);

/* Overrides the policy for the calling thread. */
AX_EXPORT ax_status* ax_context_set_thread_copy_policy(ax_context* context, ax_copy_policy policy);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_DEVICE_H_ */
