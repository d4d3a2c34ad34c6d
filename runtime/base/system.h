// What the runtime needs of the operating system, and Windows does differently.

#ifndef AXLETREE_BASE_SYSTEM_H_
#define AXLETREE_BASE_SYSTEM_H_

#include <cstddef>
#include <cstdint>

namespace axletree::os {

// Returns null if there is not enough memory. The alignment is a power of two, at least 8.
void* AllocateAligned(size_t bytes, size_t alignment);
void FreeAligned(void* memory);

int64_t PhysicalMemory();

// Has every later fork make these calls, of which any may be null. Windows cannot fork.
void CallAroundFork(void (*before)(), void (*in_parent)(), void (*in_child)());

// Loads the shared library at a path in UTF-8 for good, and returns a function that it exports.
void* LoadFunction(const char* path, const char* name);

}  // namespace axletree::os

#endif  // AXLETREE_BASE_SYSTEM_H_
