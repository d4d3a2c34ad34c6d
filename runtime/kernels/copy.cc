#include "runtime/kernels/copy.h"

#include <cstddef>
#include <cstring>

#include "runtime/kernels/rows.h"

namespace axletree::kernels {
namespace {

template <class T>
void CopyRow(const std::byte* source, int64_t byte_stride, int64_t length, T* out) {
  if (byte_stride == sizeof(T)) {
    std::memcpy(out, source, length * sizeof(T));
    return;
  }
  for (int64_t i = 0; i < length; ++i) std::memcpy(out + i, source + i * byte_stride, sizeof(T));
}

}  // namespace

void CopyStrided(const void* source, ShapeView byte_strides, Array& out) {
  const auto* bytes = static_cast<const std::byte*>(source);
  VisitAny(out.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    for (Rows rows(out.shape(), byte_strides); !rows.done(); rows.Next()) {
      CopyRow(bytes + rows.a(), rows.row().a_stride, rows.row().length, result + rows.dense());
    }
  });
}

void CopyBroadcast(const void* source, ShapeView source_shape, Array& out) {
  Strides strides = BroadcastStrides(source_shape, out.shape().size());
  for (int64_t& stride : strides) stride *= ElementSize(out.dtype());
  CopyStrided(source, strides, out);
}

}  // namespace axletree::kernels
