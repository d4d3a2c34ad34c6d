#include "runtime/core/block_cache.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <exception>
#include <tuple>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {

BlockCache::BlockCache(Options options) : options_(std::move(options)), process_(getpid()) {
  if (options_.max_age < 0) throw InvalidArgument("the age limit is negative");
  if (options_.max_age > 0) waits_->sweeper = std::thread([this] { Sweep(); });
}

BlockCache::~BlockCache() {
  if (getpid() != process_) std::ignore = waits_.release();
  if (waits_ == nullptr || !waits_->sweeper.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  waits_->stopping.notify_one();
  waits_->sweeper.join();
}

size_t BlockCache::Read(const char* file, uint64_t offset, std::span<char> buffer) {
  if (buffer.empty()) return 0;
  if (offset + buffer.size() < offset) throw OutOfRange("offset ", offset, " is too large");
  if (options_.block_size == 0 || buffer.size() > options_.max_bytes) {
    return options_.fetch(file, offset, buffer);
  }
  size_t done = 0;
  for (bool has_more = true; has_more && done < buffer.size();) {
    const size_t skipped = (offset + done) % options_.block_size;
    const BlockRef block = Get(file, offset + done - skipped);
    if (block->size <= skipped) break;
    const size_t count = std::min(block->size - skipped, buffer.size() - done);
    std::memcpy(&buffer[done], &block->data[skipped], count);
    done += count;
    has_more = block->size == options_.block_size;
  }
  if (done == 0) throw OutOfRange("offset ", offset, " is past the end of '", file, "'");
  return done;
}

BlockCache::BlockRef BlockCache::Get(const char* file, uint64_t offset) {
  const KeyView key(file, offset);
  std::unique_lock lock(mutex_);
  for (auto held = blocks_.find(key); held != blocks_.end(); held = blocks_.find(key)) {
    const BlockRef block = held->second;
    if (block->state == Block::kFetching) {
      waits_->fetched.wait(lock, [&] { return block->state != Block::kFetching; });
      if (block->state == Block::kFetched) return block;
    } else if (IsStale(*block)) {
      EraseFile(file);
    } else {
      uses_.splice(uses_.begin(), uses_, block->use);
      return block;
    }
  }
  const BlockRef block = blocks_[Key(key)] = std::make_shared<Block>();
  lock.unlock();
  std::exception_ptr error;
  try {
    Fetch(file, offset, *block);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  waits_->fetched.notify_all();
  block->state = Block::kFailed;
  // If the file was dropped meanwhile, the block serves only those who were already reading it.
  const auto entry = blocks_.find(key);
  if (entry != blocks_.end() && entry->second == block) {
    error ? void(blocks_.erase(entry)) : Admit(entry);
  }
  if (error) std::rethrow_exception(error);
  block->state = Block::kFetched;
  return block;
}

void BlockCache::Fetch(const char* file, uint64_t offset, Block& block) const {
  block.data = std::make_unique_for_overwrite<char[]>(options_.block_size);
  block.size = options_.fetch(file, offset, {block.data.get(), options_.block_size});
  if (block.size == options_.block_size) return;
  // The budget counts bytes, so a short block must not keep the room of a whole one.
  auto exact = std::make_unique_for_overwrite<char[]>(block.size);
  std::memcpy(exact.get(), block.data.get(), block.size);
  block.data = std::move(exact);
}

void BlockCache::Admit(Index::iterator entry) {
  const auto [file, offset] = entry->first;
  Block& block = *entry->second;
  for (auto later = std::next(entry);
       block.size < options_.block_size && later != blocks_.end() && later->first.first == file;
       ++later) {
    if (later->second->state != Block::kFetched) continue;
    EraseFile(file);
    throw Error(AX_INTERNAL, Concat("'", file, "' ends at ", offset + block.size,
                                    ", before a block that is held"));
  }
  if (block.size == 0) return void(blocks_.erase(entry));
  block.use = uses_.insert(uses_.begin(), &entry->first);
  block.birth = options_.max_age > 0 ? options_.clock() : 0;
  block.state = Block::kFetched;
  bytes_ += block.size;
  while (bytes_ > options_.max_bytes) Erase(blocks_.find(*uses_.back()));
}

bool BlockCache::IsStale(const Block& block) const {
  return options_.max_age > 0 && block.state == Block::kFetched &&
         options_.clock() - block.birth > options_.max_age;
}

BlockCache::Index::iterator BlockCache::Erase(Index::iterator entry) {
  if (const Block& block = *entry->second; block.state == Block::kFetched) {
    bytes_ -= block.size;
    uses_.erase(block.use);
  }
  return blocks_.erase(entry);
}

BlockCache::Index::iterator BlockCache::EraseFile(std::string file) {
  auto entry = blocks_.lower_bound(KeyView(file, 0));
  while (entry != blocks_.end() && entry->first.first == file) entry = Erase(entry);
  return entry;
}

void BlockCache::Sweep() {
  std::unique_lock lock(mutex_);
  // The system's clock, since not every C library can wait by the steady one.
  const auto next = [] { return std::chrono::system_clock::now() + std::chrono::seconds(1); };
  while (!waits_->stopping.wait_until(lock, next(), [this] { return is_stopping_; })) {
    for (auto entry = blocks_.begin(); entry != blocks_.end();) {
      entry = IsStale(*entry->second) ? EraseFile(entry->first.first) : std::next(entry);
    }
  }
}

bool BlockCache::HasChanged(const char* file, int64_t version) {
  const std::lock_guard lock(mutex_);
  auto known = versions_.find(std::string_view(file));
  if (known == versions_.end()) known = versions_.emplace(file, version).first;
  if (std::exchange(known->second, version) == version) return false;
  EraseFile(file);
  return true;
}

void BlockCache::Drop(const char* file) {
  const std::lock_guard lock(mutex_);
  versions_.erase(file);
  EraseFile(file);
}

void BlockCache::DropAll() {
  const std::lock_guard lock(mutex_);
  versions_.clear();
  while (!blocks_.empty()) Erase(blocks_.begin());
}

size_t BlockCache::size() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace axletree
