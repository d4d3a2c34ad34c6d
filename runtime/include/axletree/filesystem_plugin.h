/* What a filesystem plugin implements. Python's `axletree.io` is the host.
 *
 * A path comes without its scheme, normalised, and with a slash in front: "mem://a//b/" is "/a/b".
 * Calls may come from several threads at once, except on one writable file. Slots are optional
 * unless they say otherwise, and a missing one is AX_UNIMPLEMENTED.
 *
 *   AX_NOT_FOUND            The entry or its parent is missing.
 *   AX_ALREADY_EXISTS       A directory cannot be made, because the name is taken.
 *   AX_FAILED_PRECONDITION  A file is where a directory should be, or the reverse; or a directory
 *                           is not empty.
 *
 * Appending a slot to a table raises its FEATURES. Removing, reordering or retyping one raises its
 * ABI, and happens only in a major release.
 */

#ifndef AXLETREE_FILESYSTEM_PLUGIN_H_
#define AXLETREE_FILESYSTEM_PLUGIN_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "axletree/status.h"
#include "axletree/version.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AX_FILESYSTEM_OPS_ABI 1
#define AX_FILESYSTEM_OPS_FEATURES 1
typedef struct ax_filesystem_ops {
  /* Required. Tear-down comes when Python exits. */
  ax_status* (*set_up)(void** filesystem);
  void (*tear_down)(void* filesystem);

  /* Each needs the table for its kind of file. Writing truncates, and appending does not. An empty
   * file as a region is AX_INVALID_ARGUMENT. */
  ax_status* (*open_readable)(void* filesystem, const char* path, void** file);
  ax_status* (*open_writable)(void* filesystem, const char* path, void** file);
  ax_status* (*open_appendable)(void* filesystem, const char* path, void** file);
  ax_status* (*open_region)(void* filesystem, const char* path, void** region);

  ax_status* (*stat)(void* filesystem, const char* path, uint64_t* size, bool* is_directory);

  /* Hands over an array of the children's bare names, and each name. */
  ax_status* (*list)(void* filesystem, const char* path, char*** names, size_t* count);
  ax_status* (*make_directory)(void* filesystem, const char* path);
  ax_status* (*remove_file)(void* filesystem, const char* path);
  ax_status* (*remove_directory)(void* filesystem, const char* path);

  /* The host builds these from the ones above if they are missing. Rename and copy replace a file,
   * and change nothing if they fail. Saving is atomic only with the plugin's own rename. */
  ax_status* (*rename)(void* filesystem, const char* source, const char* target);
  ax_status* (*copy)(void* filesystem, const char* source, const char* target);
  ax_status* (*make_directories)(void* filesystem, const char* path);
  ax_status* (*remove_tree)(void* filesystem, const char* path, uint64_t* files_left,
                            uint64_t* directories_left);
  ax_status* (*size)(void* filesystem, const char* path, uint64_t* size);
  ax_status* (*check_directory)(void* filesystem, const char* path);
  ax_status* (*check_paths)(void* filesystem, const char* const* paths, size_t count,
                            ax_code* codes);
} ax_filesystem_ops;

#define AX_READABLE_OPS_ABI 1
#define AX_READABLE_OPS_FEATURES 1
typedef struct ax_readable_ops {
  void (*tear_down)(void* file); /* Required. */

  /* At the end of the file it gives the bytes that there are, and AX_OUT_OF_RANGE. */
  ax_status* (*read)(void* file, uint64_t offset, size_t size, void* buffer, size_t* count);
} ax_readable_ops;

#define AX_WRITABLE_OPS_ABI 1
#define AX_WRITABLE_OPS_FEATURES 1
typedef struct ax_writable_ops {
  void (*tear_down)(void* file); /* Required. */
  ax_status* (*append)(void* file, const void* data, size_t size);
  ax_status* (*tell)(void* file, uint64_t* position);

  /* If missing, these do nothing. */
  ax_status* (*flush)(void* file);
  ax_status* (*sync)(void* file);
  ax_status* (*close)(void* file);
} ax_writable_ops;

#define AX_REGION_OPS_ABI 1
#define AX_REGION_OPS_FEATURES 1
typedef struct ax_region_ops {
  /* All required. */
  void (*tear_down)(void* region);
  const void* (*data)(void* region);
  uint64_t (*length)(void* region);
} ax_region_ops;

/* A table, which the host copies, and the numbers that it was compiled with. Another ABI refuses
 * the scheme. Other features give a warning, and only the slots that both sides know are used. */
typedef struct ax_plugin_table {
  const void* slots;
  size_t size;
  int32_t abi;
  int32_t features;
} ax_plugin_table;

/* An initialiser, as in AX_PLUGIN_TABLE(my_ops, AX_REGION_OPS). */
#define AX_PLUGIN_TABLE(table, kind) {&(table), sizeof(table), kind##_ABI, kind##_FEATURES}

typedef struct ax_filesystem_entry {
  char* scheme; /* Handed over. The empty one stands for local paths, and is taken. */
  ax_plugin_table filesystem;
  ax_plugin_table readable;
  ax_plugin_table writable;
  ax_plugin_table region;
} ax_filesystem_entry;

/* The host zeroes it and writes its own size. The plugin must not write beyond that. */
typedef struct ax_filesystem_plugin {
  size_t struct_size;
  void* spare;

  /* Required. All that the plugin hands over comes from the first, and goes to the second. */
  void* (*allocate)(size_t size);
  void (*free)(void* memory);

  ax_filesystem_entry* entries; /* Handed over. */
  size_t entry_size;            /* sizeof(ax_filesystem_entry) */
  size_t num_entries;
} ax_filesystem_plugin;

/* The plugin defines this. */
AX_PLUGIN_EXPORT ax_status* ax_init_filesystem_plugin(ax_filesystem_plugin* plugin);

#ifdef __cplusplus
}
#endif

#endif /* AXLETREE_FILESYSTEM_PLUGIN_H_ */
