#include "runtime/core/block_cache.h"

#include "runtime/core/c_api/boundary.h"
#include "runtime/core/run_scope.h"

using namespace axletree;
using namespace axletree::c_api;

struct ax_block_cache : BlockCache {
  using BlockCache::BlockCache;
};

namespace {

BlockCache::Options OptionsOf(const ax_block_cache_spec& spec, std::shared_ptr<void> state) {
  const auto fetch = [state, callback = NonNull(spec.fetch, "fetch")](
                         const char* file, uint64_t offset, std::span<char> buffer) {
    size_t count = 0;
    ThrowIfFailed(callback(state.get(), file, offset, buffer.size(), buffer.data(), &count));
    if (count > buffer.size()) throw Error(AX_INTERNAL, "the fetch gave more than was asked for");
    return count;
  };
  const auto clock = [state, callback = spec.clock]() -> int64_t {
    if (callback != nullptr) return callback(state.get());
    return Clock::now().time_since_epoch() / std::chrono::microseconds(1);
  };
  return {fetch, clock, spec.block_size, spec.max_bytes, spec.max_age};
}

}  // namespace

ax_status* ax_block_cache_new(const ax_block_cache_spec* spec, ax_block_cache** cache) {
  return Guard([&] {
    const ax_block_cache_spec known = ReadRecord(spec, "spec");
    const std::shared_ptr<void> state = OwnState(known.release, known.state);
    ax_block_cache*& result = Result(cache, "cache");
    result = new ax_block_cache(OptionsOf(known, state));
  });
}

void ax_block_cache_delete(ax_block_cache* cache) { delete cache; }

ax_status* ax_block_cache_read(ax_block_cache* cache, const char* file, uint64_t offset,
                               size_t size, void* buffer, size_t* count) {
  return Produce(count, "count", [&] {
    const std::span bytes = Span(static_cast<char*>(buffer), size, "buffer");
    return NonNull(cache, "cache")->Read(NonNull(file, "file"), offset, bytes);
  });
}

ax_status* ax_block_cache_check_version(ax_block_cache* cache, const char* file, int64_t version,
                                        bool* has_changed) {
  return Produce(has_changed, "has_changed", [&] {
    return NonNull(cache, "cache")->HasChanged(NonNull(file, "file"), version);
  });
}

ax_status* ax_block_cache_drop(ax_block_cache* cache, const char* file) {
  return Guard([&] {
    NonNull(cache, "cache");
    file == nullptr ? cache->DropAll() : cache->Drop(file);
  });
}

ax_status* ax_block_cache_size(const ax_block_cache* cache, size_t* bytes) {
  return Produce(bytes, "bytes", [&] { return NonNull(cache, "cache")->size(); });
}
