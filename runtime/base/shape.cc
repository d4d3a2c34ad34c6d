#include "runtime/base/shape.h"

#include <utility>

#include "axletree/tensor.h"
#include "runtime/base/error.h"

namespace axletree {

void CheckRank(size_t rank) {
  if (rank > AX_MAX_RANK)
    throw InvalidArgument("rank ", rank, " is above the limit of ", AX_MAX_RANK);
}

void CheckShape(ShapeView shape, size_t element_size) {
  CheckRank(shape.size());
  auto bytes = static_cast<int64_t>(element_size);
  for (int64_t length : shape) {
    if (length < 0) throw InvalidArgument("shape ", FormatShape(shape), " has a negative length");
    if (length > 0 && __builtin_mul_overflow(bytes, length, &bytes)) {
      throw InvalidArgument("the size of shape ", FormatShape(shape), " overflows 64 bits");
    }
  }
}

int64_t ElementCount(ShapeView shape) {
  int64_t count = 1;
  for (int64_t length : shape) count *= length;
  return count;
}

std::optional<Shape> Broadcast(ShapeView a, ShapeView b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape result(a.begin(), a.end());
  const std::span shared = std::span(result).last(b.size());
  for (size_t axis = 0; axis < b.size(); ++axis) {
    if (shared[axis] == 1) shared[axis] = b[axis];
    if (b[axis] != 1 && b[axis] != shared[axis]) return std::nullopt;
  }
  return result;
}

std::string FormatShape(ShapeView shape) {
  std::string text;
  for (int64_t length : shape) text += Concat(text.empty() ? "" : ", ", length);
  return Concat("[", text, "]");
}

}  // namespace axletree
