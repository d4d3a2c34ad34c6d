#include <malloc.h>
#include <windows.h>

#include <filesystem>
#include <system_error>

#include "runtime/base/error.h"
#include "runtime/base/system.h"

namespace axletree::os {

void* AllocateAligned(size_t bytes, size_t alignment) { return _aligned_malloc(bytes, alignment); }

void FreeAligned(void* memory) { _aligned_free(memory); }

int64_t PhysicalMemory() {
  MEMORYSTATUSEX status = {};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void CallAroundFork(void (*)(), void (*)(), void (*)()) {}

void* LoadFunction(const char* path, const char* name) {
  // These flags are Python's. They need an absolute path, and look for further DLLs beside it.
  const auto file = std::filesystem::absolute(reinterpret_cast<const char8_t*>(path));
  const HMODULE library = LoadLibraryExW(
      file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
  if (library == nullptr) throw Error(AX_NOT_FOUND, std::system_category().message(GetLastError()));
  const FARPROC function = GetProcAddress(library, name);
  if (function == nullptr) throw Error(AX_NOT_FOUND, Concat("it has no ", name));
  return reinterpret_cast<void*>(function);
}

}  // namespace axletree::os
