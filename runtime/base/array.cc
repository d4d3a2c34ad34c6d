#include "runtime/base/array.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/base/blocks.h"
#include "runtime/base/error.h"

namespace axletree {
namespace {

// Aligning costs more than a small op does, and helps only long vector loops.
constexpr size_t kAlignFromBytes = 1024;

// A few elements share one allocation with their reference count.
struct alignas(16) SmallBlock {
  std::byte bytes[64];
};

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

Array Array::Frozen() const {
  Array frozen = *this;
  if (is_borrowed_) std::memcpy(frozen.AllocateBytes(), data<void>(), size_in_bytes());
  return frozen;
}

void* Array::AllocateBytes() {
  const size_t bytes = size_in_bytes();
  is_borrowed_ = false;
  if (bytes <= sizeof(SmallBlock)) {
    auto block = std::make_shared<SmallBlock>();
    void* memory = block.get();
    elements_ = std::move(block);
    return memory;
  }
  const bool is_aligned = bytes >= kAlignFromBytes;
  void* memory = is_aligned ? AllocateBlock(bytes) : std::malloc(bytes);
  if (memory == nullptr) {
    throw Error(AX_RESOURCE_EXHAUSTED,
                Concat("cannot allocate ", bytes, " bytes for ", dtype_, " ", FormatShape(shape_)));
  }
  elements_.reset(memory, [bytes](void* owned) {
    bytes >= kAlignFromBytes ? FreeBlock(owned, bytes) : std::free(owned);
  });
  return memory;
}

}  // namespace axletree
