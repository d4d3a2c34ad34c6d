/* A filesystem plugin with one file, "/only", that macros make wrong in many ways.
 *
 * SCHEME is its name. TWEAK is a statement that changes `entry` or `plugin` before they are handed
 * over. With SECOND, a sound scheme of that name follows.
 */

#include <stdlib.h>
#include <string.h>

#include "axletree/filesystem_plugin.h"

int live_allocations, torn_down, refusals, has_other;
static char other[64] = "OTHER";
static char content[64] = "hello";
static size_t length = 5;

static void* allocate(size_t size) { return ++live_allocations, calloc(1, size); }
static void release(void* memory) { --live_allocations, free(memory); }
static char* copy_of(const char* text) { return strcpy(allocate(strlen(text) + 1), text); }

static ax_status* set_up(void** state) { return *state = content, (ax_status*)NULL; }
static void tear_down(void* state) { torn_down += state != NULL; }
ax_status* fail_set_up(void** state) {
  return *state = NULL, ax_status_new(AX_UNAVAILABLE, "down");
}
ax_status* fixed_size(void* state, const char* path, uint64_t* size) {
  return *size = 40 + (state != NULL) + (path != NULL), (ax_status*)NULL;
}

ax_status* refuse(void* state, const char* path) {
  return refusals += state != NULL, ax_status_new(AX_UNAVAILABLE, path);
}

static ax_status* open_file(void* state, const char* path, void** file) {
  if (has_other && strcmp(path, "/other") == 0) return *file = other, (ax_status*)NULL;
  *file = state;
  return strcmp(path, "/only") == 0 ? NULL : ax_status_new(AX_NOT_FOUND, path);
}

static ax_status* open_empty(void* state, const char* path, void** file) {
  return length = 0, open_file(state, path, file);
}

static ax_status* stat_path(void* state, const char* path, uint64_t* size, bool* is_directory) {
  *size = length;
  *is_directory = strcmp(path, "/") == 0;
  return *is_directory ? NULL : open_file(state, path, &state);
}

static ax_status* list(void* state, const char* path, char*** names, size_t* count) {
  *names = allocate(sizeof(char*));
  **names = copy_of("only");
  return *count = state != NULL && path != NULL, (ax_status*)NULL;
}

static ax_status* read_file(void* file, uint64_t offset, size_t size, void* buffer, size_t* count) {
  *count = offset >= length ? 0 : size < length - offset ? size : length - offset;
  if (*count > 0) memcpy(buffer, (char*)file + offset, *count);
  return *count == size ? NULL : ax_status_new(AX_OUT_OF_RANGE, "end");
}

static ax_status* append(void* file, const void* data, size_t size) {
  if (size > sizeof(content) - length) return ax_status_new(AX_RESOURCE_EXHAUSTED, "full");
  memcpy((char*)file + length, data, size);
  return length += size, (ax_status*)NULL;
}

static const ax_filesystem_ops sound = {.set_up = set_up,
                                        .tear_down = tear_down,
                                        .open_readable = open_file,
                                        .open_writable = open_empty,
                                        .stat = stat_path,
                                        .list = list};

/* What lies after the table must never be called. */
struct {
  ax_filesystem_ops ops;
  void (*beyond[16])(void);
} padded;
ax_readable_ops readable = {.tear_down = tear_down, .read = read_file};
ax_writable_ops writable = {.tear_down = tear_down, .append = append};
ax_region_ops region = {.tear_down = tear_down};

void wipe_tables(void) { memset(&padded, 0xff, sizeof(padded)); }

ax_status* ax_init_filesystem_plugin(ax_filesystem_plugin* plugin) {
  ax_filesystem_entry* entry = allocate(2 * sizeof(*entry));
  ax_filesystem_ops* ops = &padded.ops;
  for (int i = 0; i < 16; ++i) padded.beyond[i] = abort;
  *ops = sound;
  *entry = (ax_filesystem_entry){.scheme = copy_of(SCHEME),
                                 .filesystem = AX_PLUGIN_TABLE(*ops, AX_FILESYSTEM_OPS),
                                 .readable = AX_PLUGIN_TABLE(readable, AX_READABLE_OPS),
                                 .writable = AX_PLUGIN_TABLE(writable, AX_WRITABLE_OPS)};
  *plugin =
      (ax_filesystem_plugin){sizeof(*plugin), NULL, allocate, release, entry, sizeof(*entry), 1};
#ifdef SECOND
  entry[plugin->num_entries++] = entry[0];
  entry[1].scheme = copy_of(SECOND);
  entry[1].filesystem.slots = &sound;
#endif
  TWEAK;
  return NULL;
}
