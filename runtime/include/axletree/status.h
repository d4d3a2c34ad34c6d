/* Errors. Success is the null status, so it costs no allocation. */

#ifndef AXLETREE_STATUS_H_
#define AXLETREE_STATUS_H_

#include <stdint.h>

#include "axletree/version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are those of gRPC's status codes. */
typedef int32_t ax_code;
enum {
  AX_OK = 0,
  AX_CANCELLED = 1,
  AX_INVALID_ARGUMENT = 3,
  AX_DEADLINE_EXCEEDED = 4,
  AX_NOT_FOUND = 5,
  AX_ALREADY_EXISTS = 6,
  AX_RESOURCE_EXHAUSTED = 8,
  AX_FAILED_PRECONDITION = 9,
  AX_OUT_OF_RANGE = 11,
  AX_UNIMPLEMENTED = 12,
  AX_INTERNAL = 13,
  AX_UNAVAILABLE = 14
};

typedef struct ax_status ax_status;

/* Makes the status that a callback returns. AX_OK gives null. The message is optional. */
AX_EXPORT ax_status* ax_status_new(ax_code code, const char* message);

AX_EXPORT void ax_status_delete(ax_status* status);

/* AX_OK for the null status. */
AX_EXPORT ax_code ax_status_code(const ax_status* status);

/* Borrowed from the status. Empty for the null status. */
AX_EXPORT const char* ax_status_message(const ax_status* status);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_STATUS_H_ */
