#ifndef AXLETREE_PLUGINS_MEMORY_TREE_H_
#define AXLETREE_PLUGINS_MEMORY_TREE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "axletree/status.h"

namespace axletree_memory {

struct Failure {
  ax_code code;
  const char* message;
};

// An open file keeps its content, even once it is removed or replaced.
class File {
 public:
  using Content = std::shared_ptr<const std::string>;

  // It never changes: appending copies the content while anyone else holds it.
  Content content() const;
  size_t size() const;
  size_t Read(size_t offset, size_t size, char* buffer) const;
  void Append(std::string_view data);
  void Truncate();

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<std::string> content_ = std::make_shared<std::string>();
};

// Entries by their whole paths, so that nothing recurses. A null file is a directory.
class Tree {
 public:
  using FileRef = std::shared_ptr<File>;

  FileRef Find(const std::string& path) const;
  FileRef OpenFile(const std::string& path, bool creates);
  std::vector<std::string> Children(const std::string& path) const;
  void MakeDirectory(const std::string& path);
  void RemoveFile(const std::string& path);
  void RemoveDirectory(const std::string& path);
  void Rename(const std::string& source, const std::string& target);

 private:
  // These need the lock.
  const FileRef& Entry(const std::string& path) const;
  const FileRef& FileAt(const std::string& path) const;
  void CheckParent(std::string path) const;
  std::vector<std::string> ChildrenOf(const std::string& path) const;

  mutable std::mutex mutex_;
  std::map<std::string, FileRef> entries_ = {{"/", nullptr}};
};

}  // namespace axletree_memory

#endif  // AXLETREE_PLUGINS_MEMORY_TREE_H_
