#include "runtime/base/blocks.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "runtime/base/system.h"

namespace axletree {
namespace {

constexpr size_t kCacheLine = 64;

// The C library keeps smaller blocks by itself.
constexpr size_t kLeastKeptBytes = 256 << 10;
constexpr size_t kMostKeptBytes = 128 << 20;

struct Block {
  void* memory;
  size_t bytes;
};

// No thread ever waits for the lock, since the child of a fork could find it taken for good.
struct Spares {
  std::mutex mutex;
  std::deque<Block> latest_first;
  size_t bytes = 0;
};

// It is never destroyed, since arrays may be freed while the process exits.
Spares& spares() {
  static Spares& all = *new Spares;
  return all;
}

void* TakeSpare(size_t bytes) {
  auto& [mutex, blocks, total] = spares();
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return nullptr;
  const auto found = std::ranges::find(blocks, bytes, &Block::bytes);
  if (found == blocks.end()) return nullptr;
  void* memory = found->memory;
  blocks.erase(found);
  total -= bytes;
  return memory;
}

bool IsWorthKeeping(size_t bytes) { return bytes >= kLeastKeptBytes && bytes <= kMostKeptBytes; }

}  // namespace

void* AllocateBlock(size_t bytes) {
  void* spare = IsWorthKeeping(bytes) ? TakeSpare(bytes) : nullptr;
  return spare != nullptr ? spare : os::AllocateAligned(bytes, kCacheLine);
}

void FreeBlock(void* block, size_t bytes) {
  if (!IsWorthKeeping(bytes)) return os::FreeAligned(block);
  auto& [mutex, blocks, total] = spares();
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return os::FreeAligned(block);
  blocks.push_front({block, bytes});
  for (total += bytes; total > kMostKeptBytes; blocks.pop_back()) {
    total -= blocks.back().bytes;
    os::FreeAligned(blocks.back().memory);
  }
}

}  // namespace axletree
