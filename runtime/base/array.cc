#include "runtime/base/array.h"

#include <cstdlib>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/base/system.h"

namespace axletree {
namespace {

constexpr size_t kCacheLine = 64;

// Aligning costs more than a small op does, and helps only long vector loops.
constexpr size_t kAlignFromBytes = 1024;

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
  const size_t bytes = size_in_bytes();
  const bool is_aligned = bytes >= kAlignFromBytes;
  void* memory =
      is_aligned ? os::AllocateAligned(bytes, kCacheLine) : std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) {
    throw Error(AX_RESOURCE_EXHAUSTED,
                Concat("cannot allocate ", bytes, " bytes for ", dtype_, " ", FormatShape(shape_)));
  }
  elements_.reset(memory, [is_aligned](void* owned) {
    is_aligned ? os::FreeAligned(owned) : std::free(owned);
  });
  return memory;
}

}  // namespace axletree
