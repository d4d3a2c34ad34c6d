#include "runtime/base/array.h"

#include <cstdlib>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

constexpr size_t kCacheLine = 64;

// Aligning costs more than a small op does, and helps only long vector loops.
constexpr size_t kAlignFromBytes = 1024;

void* AllocateOrNull(size_t bytes) {
  if (bytes < kAlignFromBytes) return std::malloc(bytes == 0 ? 1 : bytes);
  void* memory = nullptr;
  return posix_memalign(&memory, kCacheLine, bytes) == 0 ? memory : nullptr;
}

}  // namespace

Array::Array(DType dtype, Shape shape, std::shared_ptr<const void> elements)
    : dtype_(dtype), shape_(std::move(shape)), elements_(std::move(elements)) {
  CheckShape(shape_, ElementSize(dtype_));
  size_ = ElementCount(shape_);
}

Array::Array(const Array&) = default;
Array::Array(Array&&) noexcept = default;
Array& Array::operator=(const Array&) = default;
Array& Array::operator=(Array&&) noexcept = default;
Array::~Array() = default;

void* Array::AllocateBytes() {
  void* memory = AllocateOrNull(size_in_bytes());
  if (memory == nullptr) {
    throw Error(AX_RESOURCE_EXHAUSTED, Concat("cannot allocate ", size_in_bytes(), " bytes for ",
                                              dtype_, " ", FormatShape(shape_)));
  }
  elements_.reset(memory, [](void* owned) { std::free(owned); });
  return memory;
}

}  // namespace axletree
