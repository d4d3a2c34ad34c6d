#include "runtime/base/shape.h"

#include <algorithm>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

void CheckLengths(ShapeView shape, int64_t least, int64_t size) {
  CheckRank(shape.size());
  for (int64_t length : shape) {
    if (length < least)
      throw InvalidArgument("shape ", FormatInts(shape), " has a negative length");
    if (length > 0 && __builtin_mul_overflow(size, length, &size)) {
      throw InvalidArgument("the size of shape ", FormatShape(shape), " overflows 64 bits");
    }
  }
}

std::string Format(std::span<const int64_t> ints, const char* minus_one) {
  std::string text;
  for (int64_t number : ints) {
    text += Concat(text.empty() ? "" : ", ", number == -1 ? minus_one : ToString(number));
  }
  return Concat("[", text, "]");
}

}  // namespace

void CheckRank(size_t rank) {
  if (rank > AX_MAX_RANK)
    throw InvalidArgument("rank ", rank, " is above the limit of ", AX_MAX_RANK);
}

void CheckShape(ShapeView shape, size_t element_size) { CheckLengths(shape, 0, element_size); }

int64_t ElementCount(ShapeView shape) {
  int64_t count = 1;
  for (int64_t length : shape) count *= length;
  return count;
}

bool IsComplete(ShapeView shape) { return std::ranges::find(shape, kUnknown) == shape.end(); }

bool Compatible(ShapeView a, ShapeView b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return Compatible(x, y); });
}

std::optional<Shape> Broadcast(ShapeView a, ShapeView b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape result(a.begin(), a.end());
  const std::span shared = std::span(result).last(b.size());
  for (size_t axis = 0; axis < b.size(); ++axis) {
    if (b[axis] == 1) continue;
    if (shared[axis] == 1 || shared[axis] == kUnknown) shared[axis] = b[axis];
    if (!Compatible(b[axis], shared[axis])) return std::nullopt;
  }
  return result;
}

bool BroadcastsTo(ShapeView from, ShapeView to) {
  const auto fits = [](int64_t x, int64_t y) { return x == 1 || Compatible(x, y); };
  return from.size() <= to.size() && std::ranges::equal(from, to.last(from.size()), fits);
}

size_t AxisIndex(int64_t axis, ShapeView shape) {
  const int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    throw InvalidArgument("shape ", FormatShape(shape), " has no axis ", axis);
  }
  return axis < 0 ? axis + rank : axis;
}

Axes AxisMask(std::span<const int64_t> axes, ShapeView shape) {
  CheckRank(shape.size());
  Axes mask;
  for (int64_t axis : axes) {
    const size_t index = AxisIndex(axis, shape);
    if (mask[index]) throw InvalidArgument("axis ", index, " is given twice");
    mask[index] = true;
  }
  return mask;
}

std::string FormatInts(std::span<const int64_t> ints) { return Format(ints, "-1"); }

std::string FormatShape(ShapeView shape) { return Format(shape, "?"); }

void PartialShape::Check() const { CheckLengths(lengths_, kUnknown, 1); }

void PartialShape::CheckAdmits(const PartialShape& actual, std::string_view subject) const {
  if (has_rank_ && actual.has_rank_ && !Compatible(lengths_, actual.lengths_)) {
    throw InvalidArgument(subject, " has shape ", actual, ", expected ", *this);
  }
}

PartialShape Merge(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return a.has_rank() ? a : b;
  Shape merged = a.lengths();
  for (size_t i = 0; i < merged.size(); ++i) merged[i] = std::max(merged[i], b.lengths()[i]);
  return merged;
}

std::string ToString(const PartialShape& shape) {
  return shape.has_rank() ? FormatShape(shape.lengths()) : "<unknown>";
}

}  // namespace axletree
