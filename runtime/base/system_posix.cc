#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/base/error.h"
#include "runtime/base/system.h"

namespace axletree::os {

void* AllocateAligned(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void FreeAligned(void* memory) { std::free(memory); }

int64_t PhysicalMemory() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

void CallInForkedChild(void (*call)()) { pthread_atfork(nullptr, nullptr, call); }

void* LoadFunction(const char* path, const char* name) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(AX_NOT_FOUND, dlerror());
  void* function = dlsym(library, name);
  if (function == nullptr) throw Error(AX_NOT_FOUND, Concat("it has no ", name));
  return function;
}

}  // namespace axletree::os
