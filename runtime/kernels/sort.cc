#include "runtime/kernels/sort.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "runtime/kernels/loops.h"

namespace axletree::kernels {
namespace {

// Unsigned integers in the order of the elements, so that one sort serves every type.
Array KeysOf(const Array& x) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  Array keys(kDTypeOf<uint64_t>, x.shape());
  Visit<kRealTypes>(x.dtype(), [&]<class T> {
    Map<T, false>(x, keys, [](T a) -> uint64_t {
      if constexpr (std::is_integral_v<T>) {
        return std::is_signed_v<T> ? a + kSign : a;
      } else {
        // Adding zero makes -0 equal to 0.
        const auto bits = std::bit_cast<uint64_t>(a + 0.0);
        return a != a ? UINT64_MAX : a < 0 ? ~bits : bits | kSign;
      }
    });
  });
  return keys;
}

}  // namespace

void ArgSort(const Array& x, size_t axis, bool descending, Array& out) {
  const AroundAxis around(x.shape(), axis);
  const int64_t length = around.length, inner = around.inner;
  const Array keys = KeysOf(x);
  int64_t* result = out.Allocate<int64_t>();
  if (out.size() == 0) return;
  ParallelFor(around.outer * inner, length * kCostOfCall, [&](int64_t begin, int64_t end) {
    std::vector<std::pair<uint64_t, int64_t>> line(length);
    for (int64_t number = begin; number < end; ++number) {
      const int64_t start = number / inner * length * inner + number % inner;
      for (int64_t i = 0; i < length; ++i) {
        const uint64_t key = keys.data<uint64_t>()[start + i * inner];
        line[i] = {descending ? ~key : key, i};
      }
      std::sort(line.begin(), line.end());
      for (int64_t i = 0; i < length; ++i) result[start + i * inner] = line[i].second;
    }
  });
}

void SearchSorted(const Array& sorted, const Array& values, bool right, Array& out) {
  const Array keys = KeysOf(sorted);
  const uint64_t *first = keys.data<uint64_t>(), *last = first + keys.size();
  const auto find = [=](uint64_t key) -> int64_t {
    return (right ? std::upper_bound(first, last, key) : std::lower_bound(first, last, key)) -
           first;
  };
  Map<uint64_t, false>(KeysOf(values), out, find, kCostOfCall);
}

}  // namespace axletree::kernels
