#include "runtime/kernels/random.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace axletree::kernels {
namespace {

std::mt19937_64 Engine(const Array& key) {
  std::vector<uint32_t> words;
  for (uint64_t part : std::span(key.data<int64_t>(), key.size())) {
    words.insert(words.end(), {static_cast<uint32_t>(part), static_cast<uint32_t>(part >> 32)});
  }
  std::seed_seq seeds(words.begin(), words.end());
  return std::mt19937_64(seeds);
}

template <class T>
void Fill(const Array& key, Array& out, auto draw) {
  std::mt19937_64 engine = Engine(key);
  std::generate_n(out.Allocate<T>(), out.size(), [&] { return draw(engine); });
}

}  // namespace

void RandomUniform(const Array& key, Array& out) {
  Visit<kFloatTypes>(out.dtype(),
                     [&]<class T> { Fill<T>(key, out, std::uniform_real_distribution<T>()); });
}

void RandomNormal(const Array& key, Array& out) {
  Visit<kFloatTypes>(out.dtype(),
                     [&]<class T> { Fill<T>(key, out, std::normal_distribution<T>()); });
}

void RandomIntegers(const Array& key, int64_t low, int64_t high, Array& out) {
  Fill<int64_t>(key, out, std::uniform_int_distribution<int64_t>(low, high - 1));
}

void RandomPermutation(const Array& key, Array& out) {
  const std::span order(out.Allocate<int64_t>(), out.size());
  std::iota(order.begin(), order.end(), int64_t{0});
  std::shuffle(order.begin(), order.end(), Engine(key));
}

}  // namespace axletree::kernels
