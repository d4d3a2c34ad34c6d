// The functions of glibc that conda-forge's Python uses and musl lacks. With these preloaded,
// musl's loader runs that Python, and so wheel_test can import a musllinux wheel on the real musl.
//
// Most are glibc's variants that check the size of a buffer. These do the same work unchecked.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#define STAND_IN __attribute__((visibility("default")))
#define WITH_ARGUMENTS(call)   \
  va_list arguments;           \
  va_start(arguments, format); \
  const int result = (call);   \
  va_end(arguments);           \
  return result

STAND_IN int __fprintf_chk(FILE* file, int flag, const char* format, ...) {
  WITH_ARGUMENTS(vfprintf(file, format, arguments));
}
STAND_IN int __printf_chk(int flag, const char* format, ...) {
  WITH_ARGUMENTS(vprintf(format, arguments));
}
STAND_IN int __snprintf_chk(char* to, size_t size, int flag, size_t room, const char* format, ...) {
  WITH_ARGUMENTS(vsnprintf(to, size, format, arguments));
}
STAND_IN int __sprintf_chk(char* to, int flag, size_t room, const char* format, ...) {
  WITH_ARGUMENTS(vsprintf(to, format, arguments));
}
STAND_IN int __syslog_chk(int priority, int flag, const char* format, ...) {
  WITH_ARGUMENTS((vsyslog(priority, format, arguments), 0));
}
STAND_IN int __vfprintf_chk(FILE* file, int flag, const char* format, va_list arguments) {
  return vfprintf(file, format, arguments);
}
STAND_IN int __vsnprintf_chk(char* to, size_t size, int flag, size_t room, const char* format,
                             va_list arguments) {
  return vsnprintf(to, size, format, arguments);
}

STAND_IN void* __memcpy_chk(void* to, const void* from, size_t size) {
  return memcpy(to, from, size);
}
STAND_IN void* __memmove_chk(void* to, const void* from, size_t size) {
  return memmove(to, from, size);
}
STAND_IN void* __memset_chk(void* to, int value, size_t size) { return memset(to, value, size); }
STAND_IN void* __rawmemchr(const void* in, int value) { return memchr(in, value, (size_t)-1 / 2); }
STAND_IN char* __strcat_chk(char* to, const char* from) { return strcat(to, from); }
STAND_IN char* __strcpy_chk(char* to, const char* from) { return strcpy(to, from); }
STAND_IN char* __strncat_chk(char* to, const char* from, size_t size) {
  return strncat(to, from, size);
}
STAND_IN char* __strdup(const char* text) { return strdup(text); }
STAND_IN char* __realpath_chk(const char* path, char* to) { return realpath(path, to); }
STAND_IN int __open64_2(const char* path, int flags) { return open(path, flags); }
STAND_IN long __fdelt_chk(long descriptor) { return descriptor / (8 * sizeof(long)); }
STAND_IN void* __sched_cpualloc(size_t count) { return CPU_ALLOC(count); }
STAND_IN void __sched_cpufree(void* set) { CPU_FREE(set); }

STAND_IN int __finite(double value) { return isfinite(value); }
STAND_IN int __isinf(double value) { return isinf(value) ? (value < 0 ? -1 : 1) : 0; }
STAND_IN int __isinff(float value) { return __isinf(value); }
STAND_IN int __isnan(double value) { return isnan(value); }
STAND_IN int __isnanf(float value) { return isnan(value); }

// These serve only the C stack traces of faulthandler, which then prints none.
STAND_IN int backtrace(void** frames, int size) { return 0; }
STAND_IN int dladdr1(const void* address, Dl_info* info, void** more, int flags) { return 0; }
