/* Device names: all or part of "/job:NAME/replica:N/task:N/device:TYPE:N".
 *
 * Parts come in any order, and "*" leaves a field open. "/cpu:N" and "/gpu:N" are short for the
 * types CPU and GPU. A name that does not parse is AX_INVALID_ARGUMENT.
 */

#ifndef AXLETREE_DEVICE_NAME_H_
#define AXLETREE_DEVICE_NAME_H_

#include <stdbool.h>

#include "axletree/buffer.h"
#include "axletree/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes the fields of both names in canonical form, without a terminator. Fields that conflict
 * are AX_INVALID_ARGUMENT. Merging with "" gives a name's canonical form. */
AX_EXPORT ax_status* ax_device_name_merge(const char* first, const char* second, ax_buffer* merged);

/* Whether `name` has every field that `constraint` fixes. */
AX_EXPORT ax_status* ax_device_name_matches(const char* constraint, const char* name,
                                            bool* matches);

/* Whether both fix the job, the replica and the task, and agree in them. */
AX_EXPORT ax_status* ax_device_name_same_address_space(const char* first, const char* second,
                                                       bool* same);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_DEVICE_NAME_H_ */
