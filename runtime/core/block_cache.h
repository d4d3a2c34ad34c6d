#ifndef AXLETREE_CORE_BLOCK_CACHE_H_
#define AXLETREE_CORE_BLOCK_CACHE_H_

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>

namespace axletree {

// See axletree/block_cache.h. One mutex guards the index, and is not held to fetch or to copy.
class BlockCache {
 public:
  struct Options {
    std::function<size_t(const char* file, uint64_t offset, std::span<char> buffer)> fetch;
    std::function<int64_t()> clock;
    size_t block_size;
    size_t max_bytes;
    int64_t max_age;
  };

  explicit BlockCache(Options options);
  ~BlockCache();

  size_t Read(const char* file, uint64_t offset, std::span<char> buffer);
  bool HasChanged(const char* file, int64_t version);
  void Drop(const char* file);
  void DropAll();
  size_t size() const;

 private:
  using Key = std::pair<std::string, uint64_t>;  // A file and an offset.
  using KeyView = std::pair<std::string_view, uint64_t>;

  struct Before {
    using is_transparent = void;
    bool operator()(KeyView a, KeyView b) const { return a < b; }
  };

  struct Block {
    enum { kFetching, kFetched, kFailed } state = kFetching;
    std::unique_ptr<char[]> data;
    size_t size = 0;
    int64_t birth = 0;
    std::list<const Key*>::iterator use;  // Once it is fetched, and while it is in the index.
  };
  using BlockRef = std::shared_ptr<Block>;
  using Index = std::map<Key, BlockRef, Before>;

  BlockRef Get(const char* file, uint64_t offset);
  void Fetch(const char* file, uint64_t offset, Block& block) const;

  // These need the lock.
  void Admit(Index::iterator entry);
  bool IsStale(const Block& block) const;
  Index::iterator Erase(Index::iterator entry);
  Index::iterator EraseFile(std::string file);

  void Sweep();

  const Options options_;
  mutable std::mutex mutex_;
  Index blocks_;
  std::list<const Key*> uses_;  // The most recent is first.
  std::map<std::string, int64_t, std::less<>> versions_;
  size_t bytes_ = 0;
  bool is_stopping_ = false;

  // A forked child has no sweeper, and must not wait for it.
  struct Waits {
    std::condition_variable fetched, stopping;
    std::thread sweeper;
  };
  std::unique_ptr<Waits> waits_ = std::make_unique<Waits>();
  const pid_t process_;
};

}  // namespace axletree

#endif  // AXLETREE_CORE_BLOCK_CACHE_H_
