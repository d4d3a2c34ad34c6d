/* A cache of the blocks of files, which drops the least recently used. Threads can share one. */

#ifndef AXLETREE_BLOCK_CACHE_H_
#define AXLETREE_BLOCK_CACHE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/status.h"
#include "axletree/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ax_block_cache ax_block_cache;

/* Zero it, and set `struct_size` to its sizeof. Times are in microseconds. */
typedef struct ax_block_cache_spec {
  size_t struct_size;

  /* Optional. Called once: when the cache is deleted, or if making it fails. */
  ax_release_fn release;
  void* state;

  /* Reads up to `size` bytes, and fewer only at the end of the file. Calls may overlap. */
  ax_status* (*fetch)(void* state, const char* file, uint64_t offset, size_t size, void* buffer,
                      size_t* count);

  /* Optional. The time, which never goes back. It must not use the cache. */
  int64_t (*clock)(void* state);

  /* If either is 0, or a read is larger than the budget, `fetch` gets that read as it is. */
  size_t block_size;
  size_t max_bytes;

  /* A file with an older block is dropped: when that block is read, or by a sweep each second.
   * 0 is no limit. */
  int64_t max_age;
} ax_block_cache_spec;

AX_EXPORT ax_status* ax_block_cache_new(const ax_block_cache_spec* spec, ax_block_cache** cache);

/* No call may be in progress. */
AX_EXPORT void ax_block_cache_delete(ax_block_cache* cache);

/* `*count` is below `size` only at the end of the file. Starting at or past the end of a cached
 * file is AX_OUT_OF_RANGE. A short block before one that is held is AX_INTERNAL. */
AX_EXPORT ax_status* ax_block_cache_read(ax_block_cache* cache, const char* file, uint64_t offset,
                                         size_t size, void* buffer, size_t* count);

/* Remembers the file's version. If it had another, its blocks are dropped and it has changed. */
AX_EXPORT ax_status* ax_block_cache_check_version(ax_block_cache* cache, const char* file,
                                                  int64_t version, bool* has_changed);

/* Forgets one file or, given null, all. */
AX_EXPORT ax_status* ax_block_cache_drop(ax_block_cache* cache, const char* file);

/* The bytes that are held. */
AX_EXPORT ax_status* ax_block_cache_size(const ax_block_cache* cache, size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_BLOCK_CACHE_H_ */
