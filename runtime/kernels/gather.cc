#include "runtime/kernels/gather.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/kernels/parallel.h"
#include "runtime/kernels/rows.h"

namespace axletree::kernels {
namespace {

// A copy, so that no one can change shared memory between the check and the use.
std::vector<int64_t> ReadIntegers(const Array& x) {
  if (x.dtype() == DType::kInt32) return {x.data<int32_t>(), x.data<int32_t>() + x.size()};
  return {x.data<int64_t>(), x.data<int64_t>() + x.size()};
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

}  // namespace

void Take(const Array& x, const Array& indices, size_t axis, Array& out) {
  const std::vector<int64_t> positions = CheckedIndices(indices, x.shape(), axis);
  const AroundAxis around(x.shape(), axis);
  const int64_t count = std::ssize(positions), bytes = around.inner * ElementSize(x.dtype());
  std::byte* target = out.Allocate<std::byte>();
  if (out.size() == 0) return;
  ParallelFor(around.outer * count, around.inner, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t source = i / count * around.length + positions[i % count];
      std::memcpy(target + i * bytes, x.data<std::byte>() + source * bytes, bytes);
    }
  });
}

void ScatterAdd(const Array& x, const Array& indices, size_t axis, Array& out) {
  const std::vector<int64_t> positions = CheckedIndices(indices, out.shape(), axis);
  const auto [outer, length, inner] = AroundAxis(out.shape(), axis);
  VisitFloat(x.dtype(), [&]<class T> {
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
  VisitFloat(out.dtype(), [&]<class T> {
    T* row = out.Allocate<T>();
    std::fill_n(row, out.size(), T{0});
    for (int64_t label : CheckedLabels(labels, classes)) {
      row[label] = 1;
      row += classes;
    }
  });
}

}  // namespace axletree::kernels
