#include "runtime/kernels/copy.h"

#include <cstddef>
#include <cstring>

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

// `part` has the shape of what the ranges take from `whole`.
Window Part(const Array& whole, std::span<const Range> ranges, const Array& part) {
  Window window = Whole(whole);
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    window.offset += ranges[axis].start * window.strides[axis];
    window.strides[axis] *= part.shape()[axis] > 1 ? ranges[axis].step : 0;
  }
  return window;
}

// Copies as many elements as `like` has, and of its type.
void Copy(const Array& like, const void* source, const Window& from, void* target,
          const Window& to) {
  const size_t size = ElementSize(like.dtype());
  const auto copy_row = size == 8 ? CopyRow<8> : size == 4 ? CopyRow<4> : CopyRow<1>;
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

void Slice(const Array& x, std::span<const Range> ranges, Array& out) {
  Copy(out, x.data<void>(), Part(x, ranges, out), out.Allocate<void>(), Whole(out));
}

void Unslice(const Array& x, std::span<const Range> ranges, Array& out) {
  void* target = std::memset(out.Allocate<void>(), 0, out.size_in_bytes());
  Copy(x, x.data<void>(), Whole(x), target, Part(out, ranges, x));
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
