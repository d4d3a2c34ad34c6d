#include "runtime/kernels/gather.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/kernels/cast.h"
#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"

namespace axletree::kernels {
namespace {

// A copy, so that no one can change shared memory between the check and the use.
std::vector<int64_t> ReadIntegers(const Array& x) {
  const Array wide = AsType(x, DType::kInt64);
  std::vector<int64_t> values(wide.data<int64_t>(), wide.data<int64_t>() + x.size());
  if (kUnsignedTypes.contains(x.dtype())) {
    // The upper half of uint64 has wrapped around, and must not count from the end.
    for (int64_t& value : values) value = value < 0 ? INT64_MAX : value;
  }
  return values;
}

std::vector<int64_t> CheckedIndices(const Array& indices, ShapeView shape, size_t axis) {
  std::vector<int64_t> positions = ReadIntegers(indices);
  for (int64_t& position : positions) {
    if (position < -shape[axis] || position >= shape[axis]) {
      throw OutOfRange("index ", position, " is outside axis ", axis, " of shape ",
                       FormatShape(shape));
    }
    if (position < 0) position += shape[axis];
  }
  return positions;
}

// A copy of a constant size is one instruction, where any other is a call.
void CopyBytes(const std::byte* source, std::byte* target, size_t size) {
  size == 4   ? std::memcpy(target, source, 4)
  : size == 8 ? std::memcpy(target, source, 8)
              : std::memcpy(target, source, size);
}

}  // namespace

void Take(const Array& x, const Array& indices, size_t axis, Array& out) {
  const std::vector<int64_t> positions = CheckedIndices(indices, x.shape(), axis);
  const AroundAxis around(x.shape(), axis);
  const int64_t count = std::ssize(positions), bytes = around.inner * ElementSize(x.dtype());
  std::byte* target = out.Allocate<std::byte>();
  if (out.size() == 0) return;
  ParallelFor(around.outer * count, around.inner, [&](int64_t begin, int64_t end) {
    const std::byte* block = x.data<std::byte>() + begin / count * around.length * bytes;
    for (int64_t i = begin, next = begin % count; i < end; ++i) {
      CopyBytes(block + positions[next] * bytes, target + i * bytes, bytes);
      if (++next == count) next = 0, block += around.length * bytes;
    }
  });
}

void ScatterAdd(const Array& x, const Array& indices, size_t axis, Array& out) {
  const std::vector<int64_t> positions = CheckedIndices(indices, out.shape(), axis);
  const auto [outer, length, inner] = AroundAxis(out.shape(), axis);
  Visit<kInexactTypes>(x.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    std::fill_n(result, out.size(), T{0});
    if (x.size() == 0) return;
    const T* source = x.data<T>();
    for (int64_t block = 0; block < outer; ++block) {
      for (int64_t position : positions) {
        T* target = result + (block * length + position) * inner;
        for (int64_t i = 0; i < inner; ++i) target[i] += *source++;
      }
    }
  });
}

void Put(const Array& x, const Array& indices, const Array& values, Array& out) {
  const size_t size = ElementSize(x.dtype());
  std::byte* target = out.Allocate<std::byte>();
  std::memcpy(target, x.data<void>(), x.size_in_bytes());
  const std::byte* source = values.data<std::byte>();
  for (int64_t position : CheckedIndices(indices, x.shape(), 0)) {
    CopyBytes(source, target + position * size, size);
    source += size;
  }
}

void FindTrue(const Array& x, Array& out) {
  // Every position is written and only the true ones are kept, since a branch would often be
  // missed.
  std::vector<int64_t> found(x.size());
  int64_t count = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    found[count] = i;
    count += x.data<uint8_t>()[i] != 0;
  }
  out = Array(DType::kInt64, {count});
  std::copy_n(found.data(), count, out.Allocate<int64_t>());
}

std::vector<int64_t> CheckedLabels(const Array& labels, int64_t classes) {
  const std::vector<int64_t> values = ReadIntegers(labels);
  for (int64_t label : values) {
    if (label < 0 || label >= classes) {
      throw OutOfRange("label ", label, " is not one of ", classes, " classes");
    }
  }
  return values;
}

void OneHot(const Array& labels, Array& out) {
  const int64_t classes = out.shape().back();
  Visit<kFloatTypes>(out.dtype(), [&]<class T> {
    T* row = out.Allocate<T>();
    std::fill_n(row, out.size(), T{0});
    for (int64_t label : CheckedLabels(labels, classes)) {
      row[label] = 1;
      row += classes;
    }
  });
}

}  // namespace axletree::kernels
