/* Buffers: bytes that the runtime writes and the caller owns. */

#ifndef AXLETREE_BUFFER_H_
#define AXLETREE_BUFFER_H_

#include <stddef.h>

#include "axletree/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_buffer ax_buffer;

/* Makes an empty one. A function that fills a buffer refuses one that is not empty. */
AX_EXPORT ax_status* ax_buffer_new(ax_buffer** buffer);

AX_EXPORT void ax_buffer_delete(ax_buffer* buffer);

/* For a callback that is handed a buffer to fill. */
AX_EXPORT ax_status* ax_buffer_append(ax_buffer* buffer, const void* data, size_t size);

/* `*data` is borrowed from the buffer. */
AX_EXPORT ax_status* ax_buffer_data(const ax_buffer* buffer, const void** data, size_t* size);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_BUFFER_H_ */
