#include "runtime/plugins/memory/tree.h"

#include <algorithm>

namespace axletree_memory {
namespace {

constexpr Failure kMissing = {AX_NOT_FOUND, "no such file or directory"};
constexpr Failure kNotDirectory = {AX_FAILED_PRECONDITION, "a file is where a directory should be"};
constexpr Failure kDirectory = {AX_FAILED_PRECONDITION, "it is a directory, not a file"};

}  // namespace

File::Content File::content() const {
  const std::lock_guard lock(mutex_);
  return content_;
}

size_t File::size() const {
  const std::lock_guard lock(mutex_);
  return content_->size();
}

size_t File::Read(size_t offset, size_t size, char* buffer) const {
  const std::lock_guard lock(mutex_);
  return content_->copy(buffer, size, std::min(offset, content_->size()));
}

void File::Append(std::string_view data) {
  const std::lock_guard lock(mutex_);
  if (content_.use_count() > 1) content_ = std::make_shared<std::string>(*content_);
  *content_ += data;
}

void File::Truncate() {
  const std::lock_guard lock(mutex_);
  content_ = std::make_shared<std::string>();
}

void Tree::CheckParent(std::string path) const {
  for (bool is_parent = true; path != "/"; is_parent = false) {
    path.resize(std::max<size_t>(path.rfind('/'), 1));
    const auto found = entries_.find(path);
    if (found == entries_.end()) continue;
    if (found->second != nullptr) throw kNotDirectory;
    if (!is_parent) throw kMissing;
    return;
  }
}

const Tree::FileRef& Tree::Entry(const std::string& path) const {
  if (const auto found = entries_.find(path); found != entries_.end()) return found->second;
  CheckParent(path);
  throw kMissing;
}

const Tree::FileRef& Tree::FileAt(const std::string& path) const {
  const FileRef& file = Entry(path);
  if (file == nullptr) throw kDirectory;
  return file;
}

std::vector<std::string> Tree::ChildrenOf(const std::string& path) const {
  if (Entry(path) != nullptr) throw kNotDirectory;
  const std::string prefix = path == "/" ? path : path + "/";
  std::vector<std::string> names;
  for (auto entry = entries_.upper_bound(prefix);
       entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
    const std::string name = entry->first.substr(prefix.size());
    if (name.find('/') == name.npos) names.push_back(name);
  }
  return names;
}

Tree::FileRef Tree::Find(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  return Entry(path);
}

Tree::FileRef Tree::OpenFile(const std::string& path, bool creates) {
  const std::lock_guard lock(mutex_);
  CheckParent(path);
  if (creates && !entries_.contains(path)) entries_.emplace(path, std::make_shared<File>());
  return FileAt(path);
}

std::vector<std::string> Tree::Children(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  return ChildrenOf(path);
}

void Tree::MakeDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  CheckParent(path);
  if (!entries_.emplace(path, nullptr).second) throw Failure{AX_ALREADY_EXISTS, "it exists"};
}

void Tree::RemoveFile(const std::string& path) {
  const std::lock_guard lock(mutex_);
  FileAt(path);
  entries_.erase(path);
}

void Tree::RemoveDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (!ChildrenOf(path).empty() || path == "/") {
    throw Failure{AX_FAILED_PRECONDITION, "the directory is not empty, or is the root"};
  }
  entries_.erase(path);
}

void Tree::Rename(const std::string& source, const std::string& target) {
  const std::lock_guard lock(mutex_);
  const FileRef file = FileAt(source);
  entries_.contains(target) ? void(FileAt(target)) : CheckParent(target);
  entries_[target] = file;
  if (source != target) entries_.erase(source);
}

}  // namespace axletree_memory
