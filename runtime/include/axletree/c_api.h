/* The C interface of axletree. These rules hold for every function in it:
 *
 * - One that can fail returns an `ax_status*`: null on success, else an error that the caller
 *   deletes. A null argument that is not documented as optional is AX_INVALID_ARGUMENT.
 * - The caller keeps ownership of what it passes in, and owns each handle it gets back unless that
 *   is documented as borrowed. On failure such a handle is set to null.
 * - Functions that delete or release accept null.
 * - Tensors, contexts, functions and sessions may be shared between threads. An op may not.
 */

#ifndef AXLETREE_C_API_H_
#define AXLETREE_C_API_H_

#include "axletree/attrs.h"
#include "axletree/block_cache.h"
#include "axletree/buffer.h"
#include "axletree/context.h"
#include "axletree/custom_device.h"
#include "axletree/device.h"
#include "axletree/device_name.h"
#include "axletree/function.h"
#include "axletree/graph.h"
#include "axletree/graph_function.h"
#include "axletree/op.h"
#include "axletree/optimizer.h"
#include "axletree/session.h"
#include "axletree/status.h"
#include "axletree/tensor.h"
#include "axletree/version.h"

#endif /* AXLETREE_C_API_H_ */
