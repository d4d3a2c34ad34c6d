/* The version of the binary interface. */

#ifndef AXLETREE_VERSION_H_
#define AXLETREE_VERSION_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised by every release that adds to the interface. Nothing is ever removed or changed. */
#define AX_ABI_VERSION 4

/* The size of a record up to the end of a field, without the padding after it. */
#define AX_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type*)0)->field))

/* AX_EXPORT marks the runtime's functions, and AX_PLUGIN_EXPORT the one that a plugin defines. */
#ifdef _WIN32
#define AX_PLUGIN_EXPORT __declspec(dllexport)
#else
#define AX_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif
#if defined(_WIN32) && !defined(AX_IS_THE_RUNTIME)
#define AX_EXPORT
#else
#define AX_EXPORT AX_PLUGIN_EXPORT
#endif

/* The version of the loaded library. It serves a program if this is at least AX_ABI_VERSION. */
AX_EXPORT int32_t ax_abi_version(void);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_VERSION_H_ */
