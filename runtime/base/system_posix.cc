#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/base/error.h"
#include "runtime/base/system.h"

namespace axletree::os {

void* AllocateAligned(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  // With small pages, the faults of a new large array take longer than most kernels do to fill it.
  if (bytes >= 4 << 20) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
    madvise(static_cast<char*>(memory) + skipped, bytes - skipped, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void FreeAligned(void* memory) { std::free(memory); }

int64_t PhysicalMemory() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

void CallAroundFork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

void* LoadFunction(const char* path, const char* name) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(AX_NOT_FOUND, dlerror());
  void* function = dlsym(library, name);
  if (function == nullptr) throw Error(AX_NOT_FOUND, Concat("it has no ", name));
  return function;
}

}  // namespace axletree::os
