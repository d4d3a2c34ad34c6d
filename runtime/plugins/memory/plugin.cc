// The tables of mem://. The host builds copying and the recursive operations from these.

#include <cstdlib>
#include <cstring>
#include <new>

#include "axletree/filesystem_plugin.h"
#include "runtime/plugins/memory/tree.h"

namespace axletree_memory {
namespace {

ax_status* Guard(auto body) {
  try {
    body();
    return nullptr;
  } catch (const Failure& failure) {
    return ax_status_new(failure.code, failure.message);
  } catch (const std::exception&) {
    return ax_status_new(AX_RESOURCE_EXHAUSTED, "out of memory");
  }
}

template <class T>
void Delete(void* object) {
  delete static_cast<T*>(object);
}

Tree& TreeOf(void* tree) { return *static_cast<Tree*>(tree); }
File& FileOf(void* file) { return **static_cast<Tree::FileRef*>(file); }
const std::string& ContentOf(void* region) { return **static_cast<File::Content*>(region); }

ax_status* SetUp(void** tree) {
  return Guard([&] { *tree = new Tree; });
}

template <bool kCreates, bool kTruncates>
ax_status* Open(void* tree, const char* path, void** file) {
  return Guard([&] {
    const Tree::FileRef opened = TreeOf(tree).OpenFile(path, kCreates);
    if (kTruncates) opened->Truncate();
    *file = new Tree::FileRef(opened);
  });
}

ax_status* OpenRegion(void* tree, const char* path, void** region) {
  return Guard([&] {
    const File::Content content = TreeOf(tree).OpenFile(path, false)->content();
    if (content->empty()) throw Failure{AX_INVALID_ARGUMENT, "an empty file cannot be mapped"};
    *region = new File::Content(content);
  });
}

ax_status* Stat(void* tree, const char* path, uint64_t* size, bool* is_directory) {
  return Guard([&] {
    const Tree::FileRef file = TreeOf(tree).Find(path);
    *is_directory = file == nullptr;
    *size = file == nullptr ? 0 : file->size();
  });
}

ax_status* List(void* tree, const char* path, char*** names, size_t* count) {
  return Guard([&] {
    const std::vector<std::string> children = TreeOf(tree).Children(path);
    char** copies = static_cast<char**>(std::calloc(children.size() + 1, sizeof(char*)));
    size_t made = 0;
    while (copies && made < children.size() && (copies[made] = strdup(children[made].c_str()))) {
      ++made;
    }
    if (copies == nullptr || made < children.size()) {
      while (made > 0) std::free(copies[--made]);
      std::free(copies);
      throw std::bad_alloc();
    }
    *names = copies;
    *count = made;
  });
}

template <void (Tree::*kChange)(const std::string&)>
ax_status* Change(void* tree, const char* path) {
  return Guard([&] { (TreeOf(tree).*kChange)(path); });
}

ax_status* Rename(void* tree, const char* source, const char* target) {
  return Guard([&] { TreeOf(tree).Rename(source, target); });
}

ax_status* Read(void* file, uint64_t offset, size_t size, void* buffer, size_t* count) {
  *count = FileOf(file).Read(offset, size, static_cast<char*>(buffer));
  return *count == size ? nullptr : ax_status_new(AX_OUT_OF_RANGE, "the file has ended");
}

ax_status* Append(void* file, const void* data, size_t size) {
  return Guard([&] { FileOf(file).Append({static_cast<const char*>(data), size}); });
}

ax_status* Tell(void* file, uint64_t* position) {
  return Guard([&] { *position = FileOf(file).size(); });
}

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

constexpr ax_filesystem_ops kFilesystem = {
    .set_up = SetUp,
    .tear_down = Delete<Tree>,
    .open_readable = Open<false, false>,
    .open_writable = Open<true, true>,
    .open_appendable = Open<true, false>,
    .open_region = OpenRegion,
    .stat = Stat,
    .list = List,
    .make_directory = Change<&Tree::MakeDirectory>,
    .remove_file = Change<&Tree::RemoveFile>,
    .remove_directory = Change<&Tree::RemoveDirectory>,
    .rename = Rename,
};
constexpr ax_readable_ops kReadable = {Delete<Tree::FileRef>, Read};
constexpr ax_writable_ops kWritable = {Delete<Tree::FileRef>, Append, Tell};
constexpr ax_region_ops kRegion = {
    Delete<File::Content>,
    [](void* region) -> const void* { return ContentOf(region).data(); },
    [](void* region) -> uint64_t { return ContentOf(region).size(); },
};

}  // namespace
}  // namespace axletree_memory

ax_status* ax_init_filesystem_plugin(ax_filesystem_plugin* plugin) {
  using namespace axletree_memory;
  auto* entry = static_cast<ax_filesystem_entry*>(std::malloc(sizeof(ax_filesystem_entry)));
  if (entry == nullptr) return ax_status_new(AX_RESOURCE_EXHAUSTED, "out of memory");
  *entry = {strdup("mem"), AX_PLUGIN_TABLE(kFilesystem, AX_FILESYSTEM_OPS),
            AX_PLUGIN_TABLE(kReadable, AX_READABLE_OPS),
            AX_PLUGIN_TABLE(kWritable, AX_WRITABLE_OPS), AX_PLUGIN_TABLE(kRegion, AX_REGION_OPS)};
  *plugin = {sizeof(*plugin), nullptr, std::malloc, std::free, entry, sizeof(*entry), 1};
  return nullptr;
}
