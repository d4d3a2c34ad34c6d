/* A whole filesystem plugin: "zeros://N" is a file of N zero bytes. */

#include <axletree/filesystem_plugin.h>
#include <stdlib.h>
#include <string.h>

static ax_status* set_up(void** filesystem) {
  *filesystem = NULL;
  return NULL;
}

static ax_status* open_readable(void* filesystem, const char* path, void** file) {
  char* end;
  const uint64_t length = strtoull(path + 1, &end, 10);
  (void)filesystem;
  if (end == path + 1 || *end != '\0') return ax_status_new(AX_NOT_FOUND, "not a number");
  if ((*file = malloc(sizeof(length))) == NULL) return ax_status_new(AX_RESOURCE_EXHAUSTED, NULL);
  *(uint64_t*)*file = length;
  return NULL;
}

static ax_status* read_at(void* file, uint64_t offset, size_t size, void* buffer, size_t* count) {
  const uint64_t length = *(uint64_t*)file, rest = offset < length ? length - offset : 0;
  *count = size < rest ? size : rest;
  memset(buffer, 0, *count);
  return *count == size ? NULL : ax_status_new(AX_OUT_OF_RANGE, "the file has ended");
}

static const ax_filesystem_ops filesystem = {
    .set_up = set_up, .tear_down = free, .open_readable = open_readable};
static const ax_readable_ops readable = {.tear_down = free, .read = read_at};

ax_status* ax_init_filesystem_plugin(ax_filesystem_plugin* plugin) {
  ax_filesystem_entry* entry = calloc(1, sizeof(*entry));
  if (entry == NULL) return ax_status_new(AX_RESOURCE_EXHAUSTED, NULL);
  if ((entry->scheme = malloc(sizeof("zeros"))) != NULL) strcpy(entry->scheme, "zeros");
  entry->filesystem = (ax_plugin_table)AX_PLUGIN_TABLE(filesystem, AX_FILESYSTEM_OPS);
  entry->readable = (ax_plugin_table)AX_PLUGIN_TABLE(readable, AX_READABLE_OPS);
  *plugin = (ax_filesystem_plugin){sizeof(*plugin), NULL, malloc, free, entry, sizeof(*entry), 1};
  return NULL;
}
