#include "runtime/kernels/copy.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"

namespace axletree::kernels {
namespace {

template <int64_t kSize>
void CopyRow(const std::byte* source, std::byte* target, const Row& row) {
  source += row.a;
  target += row.b;
  if (row.a_stride == kSize && row.b_stride == kSize) {
    std::memcpy(target, source, row.length * kSize);
    return;
  }
  for (int64_t i = 0, length = row.length, from = row.a_stride, to = row.b_stride; i < length;
       ++i) {
    std::memcpy(target + i * to, source + i * from, kSize);
  }
}

// Elements of an array, by their distances in bytes.
struct Window {
  int64_t offset;
  Strides strides;
};

Window Whole(const Array& array) {
  Strides strides = BroadcastStrides(array.shape(), array.shape().size());
  for (int64_t& stride : strides) stride *= ElementSize(array.dtype());
  return {0, strides};
}

Window Part(const Array& whole, std::span<const Range> ranges) {
  Window window = Whole(whole);
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    window.offset += ranges[axis].start * window.strides[axis];
    window.strides[axis] *= ranges[axis].count > 1 ? ranges[axis].step : 0;
  }
  return window;
}

// An array without elements, with an axis for each range.
Array PartShaped(DType dtype, std::span<const Range> ranges) {
  Shape shape;
  for (const Range& range : ranges) shape.push_back(range.count);
  return Array(dtype, std::move(shape));
}

// The position of the first element of a part, if its elements lie side by side.
std::optional<int64_t> StartOfRun(ShapeView shape, std::span<const Range> ranges) {
  int64_t start = 0, size = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [first, step, count] = ranges[axis];
    if ((count > 1 && step != 1) || (size > 1 && count != shape[axis])) return std::nullopt;
    start = start * shape[axis] + first;
    size *= count;
  }
  return start;
}

// Copies as many elements as `like` has, and of its type.
void Copy(const Array& like, const void* source, const Window& from, void* target,
          const Window& to) {
  const size_t size = ElementSize(like.dtype());
  static constexpr std::array kBySize = {CopyRow<1>, CopyRow<2>, CopyRow<4>, CopyRow<8>,
                                         CopyRow<16>};
  const auto copy_row = kBySize[std::countr_zero(size)];
  Rows(like.shape(), from.strides, to.strides).VisitInParallel(1, [&](const Row& row) {
    copy_row(static_cast<const std::byte*>(source) + from.offset,
             static_cast<std::byte*>(target) + to.offset, row);
  });
}

}  // namespace

void CopyStrided(const void* source, ShapeView byte_strides, Array& out) {
  Copy(out, source, {0, {byte_strides.begin(), byte_strides.end()}}, out.Allocate<void>(),
       Whole(out));
}

void CopyBroadcast(const void* source, ShapeView source_shape, Array& out) {
  Strides strides = BroadcastStrides(source_shape, out.shape().size());
  for (int64_t& stride : strides) stride *= ElementSize(out.dtype());
  CopyStrided(source, strides, out);
}

void Permute(const Array& x, std::span<const size_t> order, Array& out) {
  const Strides dense = Whole(x).strides;
  Strides strides;
  for (size_t axis : order) strides.push_back(dense[axis]);
  CopyStrided(x.data<void>(), strides, out);
}

std::vector<Range> AllOf(ShapeView shape) {
  std::vector<Range> ranges;
  for (int64_t length : shape) ranges.push_back({0, 1, length});
  return ranges;
}

void Slice(const Array& x, std::span<const Range> ranges, Array& out) {
  void* target = out.Allocate<void>();
  if (out.size() == 0) return;
  // For a few elements, setting up the general loop would take longer than the copy.
  if (const auto start = StartOfRun(x.shape(), ranges); start && out.size() < kLeastCostOfRange) {
    std::memcpy(target, x.data<std::byte>() + *start * ElementSize(x.dtype()), out.size_in_bytes());
    return;
  }
  const Array part = PartShaped(x.dtype(), ranges);
  Copy(part, x.data<void>(), Part(x, ranges), target, Whole(part));
}

void Unslice(const Array& x, std::span<const Range> ranges, Array& out) {
  void* target = std::memset(out.Allocate<void>(), 0, out.size_in_bytes());
  const Array part = PartShaped(x.dtype(), ranges);
  Copy(part, x.data<void>(), Whole(part), target, Part(out, ranges));
}

void Concatenate(std::span<const Array> parts, size_t axis, Array& out) {
  void* target = out.Allocate<void>();
  Window window = Whole(out);
  for (const Array& part : parts) {
    Copy(part, part.data<void>(), Whole(part), target, window);
    window.offset += part.shape()[axis] * window.strides[axis];
  }
}

}  // namespace axletree::kernels
