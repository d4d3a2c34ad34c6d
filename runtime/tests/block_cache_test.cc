#include <atomic>
#include <barrier>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <random>
#include <thread>

#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

using Log = std::vector<std::string>;
constexpr int64_t kSecond = 1'000'000;

// Every file has `length` bytes, which depend on its name.
struct Files {
  Files(size_t block_size, size_t max_bytes, int64_t max_age = 0) {
    const ax_block_cache_spec spec = {
        sizeof(spec),
        nullptr,
        this,
        Fetch,
        [](void* self) -> int64_t { return static_cast<Files*>(self)->now; },
        block_size,
        max_bytes,
        max_age};
    cache = Make(ax_block_cache_delete, ax_block_cache_new, &spec);
  }

  std::string Content(const char* file, uint64_t offset, size_t size) const {
    std::string bytes;
    for (uint64_t i = offset; i < offset + size && i < length; ++i) bytes += file[0] + i * 7;
    return bytes;
  }

  static ax_status* Fetch(void* state, const char* file, uint64_t offset, size_t size, void* buffer,
                          size_t* count) {
    Files& self = *static_cast<Files*>(state);
    {
      const std::lock_guard lock(self.mutex);
      self.log.push_back(file + (":" + std::to_string(offset)) + "+" + std::to_string(size));
    }
    *count = self.Content(file, offset, size).copy(static_cast<char*>(buffer), size);
    return self.during_fetch();
  }

  ax_status* TryRead(const char* file, uint64_t offset, size_t size) const {
    std::string bytes(size, '?');
    size_t count = 0;
    ax_status* status = ax_block_cache_read(cache, file, offset, size, bytes.data(), &count);
    if (status == nullptr) CHECK(bytes.substr(0, count) == Content(file, offset, size));
    return status;
  }
  void Read(const char* file, uint64_t offset = 0, size_t size = 1) const {
    REQUIRE_OK(TryRead(file, offset, size));
  }
  size_t held() const { return Query(ax_block_cache_size, cache); }

  uint64_t length = 1000;
  std::atomic<int64_t> now = 0;
  std::function<ax_status*()> during_fetch = [] { return nullptr; };
  std::mutex mutex;
  Log log;
  Owned<ax_block_cache> cache;
};

TEST_CASE("without caching, or over the budget, the fetch gets the read as it is") {
  for (auto [block_size, max_bytes] : {std::pair(0, 64), {16, 0}, {16, 19}}) {
    Files files(block_size, max_bytes);
    files.Read("a", 5, 20);
    files.Read("a", 5, 0);
    CHECK(files.log == Log{"a:5+20"});
  }
}

TEST_CASE("the block that was unused for longest goes first") {
  Files files(16, 32);
  for (const char* file : {"A", "A", "B", "B", "C", "C", "A", "C", "B", "A"}) files.Read(file);
  CHECK(files.log == Log{"A:0+16", "B:0+16", "C:0+16", "A:0+16", "B:0+16", "A:0+16"});
}

TEST_CASE("random reads fetch the blocks that a simple model fetches") {
  Files files(16, 160);
  files.length = 320;
  std::mt19937 random(1);
  std::list<std::string> model;
  Log expected;
  for (int i = 0; i < 3000; ++i) {
    const char* file = random() % 2 ? "a" : "b";
    const uint64_t offset = random() % 280, size = 1 + random() % 40;
    files.Read(file, offset, size);
    for (uint64_t start = offset / 16 * 16; start < offset + size; start += 16) {
      const std::string block = file + (":" + std::to_string(start)) + "+16";
      if (model.remove(block) == 0) expected.push_back(block);
      model.push_front(block);
      if (model.size() > 10) model.pop_back();
    }
  }
  CHECK((files.log == expected));
}

TEST_CASE("a short block marks the end of a file") {
  Files files(16, 64);
  files.length = 24;
  CHECK_FAILS(files.TryRead("a", 40, 4), AX_OUT_OF_RANGE, "past the end");
  files.Read("a", 16, 16);
  CHECK_FAILS(files.TryRead("a", 28, 4), AX_OUT_OF_RANGE, "offset 28");
  files.length = 8;
  CHECK_FAILS(files.TryRead("a", 0, 4), AX_INTERNAL, "before a block that is held");
  files.Read("a", 0, 4);
}

TEST_CASE("a stale block drops its whole file") {
  for (auto [max_age, fetches] : {std::pair(2 * kSecond, 4u), {0, 2u}}) {
    Files files(16, 64, max_age);
    files.Read("a", 16);
    for (int second = 0; second < 9; ++second) files.now = second * kSecond, files.Read("a");
    CHECK(files.log.size() == fetches);
    CHECK(files.held() == (max_age > 0 ? 16 : 32));
  }
}

TEST_CASE("a sweep drops the files whose oldest block is stale") {
  Files files(16, 64, 2 * kSecond);
  files.Read("old");
  files.now = 2 * kSecond;
  files.Read("old", 16);
  files.Read("new");
  files.now = 3 * kSecond;
  while (files.held() == 48) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(files.held() == 16);
  files.Read("new");
  CHECK(files.log.size() == 3);
}

TEST_CASE("another version of a file drops its blocks") {
  Files files(16, 64);
  std::vector<bool> answers;
  for (int64_t version : {7, 7, 8, 8}) {
    bool has_changed = false;
    REQUIRE_OK(ax_block_cache_check_version(files.cache, "a", version, &has_changed));
    answers.push_back(has_changed);
    files.Read("a");
  }
  CHECK(answers == std::vector{false, false, true, false});
  CHECK(files.log.size() == 2);
}

TEST_CASE("one file can be dropped, or all") {
  Files files(16, 64);
  for (const char* dropped : {"c", "a", static_cast<const char*>(nullptr)}) {
    REQUIRE_OK(ax_block_cache_drop(files.cache, dropped));
    files.Read("a");
    files.Read("ab");
  }
  CHECK(files.log == Log{"a:0+16", "ab:0+16", "a:0+16", "a:0+16", "ab:0+16"});
}

TEST_CASE("a block that is fetched while its file is dropped is not kept") {
  Files files(16, 64);
  files.during_fetch = [&] { return ax_block_cache_drop(files.cache, "a"); };
  files.Read("a");
  CHECK(files.held() == 0);
}

void OnFourThreads(const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back(work, i);
}

TEST_CASE("fetches of different blocks overlap") {
  Files files(16, 64);
  std::barrier all_inside(4);
  files.during_fetch = [&] { return all_inside.arrive_and_wait(), nullptr; };
  OnFourThreads([&](int i) { files.Read("a", 16 * i); });
  CHECK(files.held() == 64);
}

TEST_CASE("threads share a fetch, and one of them tries again if it fails") {
  Files files(16, 64);
  std::atomic<int> fetches = 0, failures = 0;
  files.during_fetch = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return fetches++ == 0 ? ax_status_new(AX_UNAVAILABLE, "down") : nullptr;
  };
  OnFourThreads([&](int) { failures += Outcome(files.TryRead("a", 0, 4)).code == AX_UNAVAILABLE; });
  CHECK(fetches == 2);
  CHECK(failures == 1);
}

TEST_CASE("threads read, drop and age a cache at once") {
  Files files(16, 128, 50);
  OnFourThreads([&](int seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 2000; ++i, ++files.now) {
      files.Read(random() % 2 ? "a" : "b", random() % 1000, 1 + random() % 40);
      if (i % 100 == 0) REQUIRE_OK(ax_block_cache_drop(files.cache, "a"));
      CHECK(files.held() <= 128);
    }
  });
}

}  // namespace

}  // namespace axletree::testing
