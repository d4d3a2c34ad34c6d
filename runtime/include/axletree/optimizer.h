/* Graph optimizers. They hold for the whole process, and see each run that a session plans. */

#ifndef AXLETREE_OPTIMIZER_H_
#define AXLETREE_OPTIMIZER_H_

#include <stdbool.h>

#include "axletree/function.h"
#include "axletree/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Loads a plugin (see optimizer_plugin.h), whose code then stays in the process. A second one for
 * a device type is AX_ALREADY_EXISTS. On failure nothing is registered. */
AX_EXPORT ax_status* ax_optimizer_load(const char* path);

/* A device type without an optimizer is AX_NOT_FOUND. */
AX_EXPORT ax_status* ax_optimizer_remove(const char* device_type);

/* The built-in passes are "bypass_identities" and "prune", and are on by default. The user's choice
 * holds unless the optimizer of a device type overrides it. Another name is AX_NOT_FOUND. */
AX_EXPORT ax_status* ax_optimizer_set_pass(const char* pass, bool is_on);
AX_EXPORT ax_status* ax_optimizer_pass_is_on(const char* device_type, const char* pass,
                                             bool* is_on);

/* Applies the passes, and the optimizer of each device type that the function uses, to it and
 * to those that it calls. A node that names no type uses "CPU". The result is for running: it may
 * differ in its gradients. A function that has attributes stays as it is. */
AX_EXPORT ax_status* ax_function_optimize(const ax_function* function, ax_function** optimized);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_OPTIMIZER_H_ */
