#ifndef AXLETREE_BASE_SHAPE_H_
#define AXLETREE_BASE_SHAPE_H_

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "axletree/tensor.h"

namespace axletree {

using Shape = std::vector<int64_t>;
using ShapeView = std::span<const int64_t>;

// A length that tracing cannot know. No array has one.
inline constexpr int64_t kUnknown = -1;

void CheckRank(size_t rank);

// Refuses too high a rank, a negative length, and a size in bytes that overflows. Zero lengths are
// left out of that size, so that no stride or partial product of a checked shape can overflow.
void CheckShape(ShapeView shape, size_t element_size);

// The shape must have been checked, and have no unknown length.
int64_t ElementCount(ShapeView shape);

bool IsComplete(ShapeView shape);

// Whether they can turn out to be equal.
inline bool Compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
bool Compatible(ShapeView a, ShapeView b);

// The shape that both broadcast to, if there is one.
std::optional<Shape> Broadcast(ShapeView a, ShapeView b);
bool BroadcastsTo(ShapeView from, ShapeView to);

// An axis, which counts from the end if it is negative, as an index.
size_t AxisIndex(int64_t axis, ShapeView shape);

using Axes = std::bitset<AX_MAX_RANK>;

// For each axis of the shape, whether it is among `axes`. Refuses one that is given twice.
Axes AxisMask(std::span<const int64_t> axes, ShapeView shape);

// As in "[2, -1]" and "[2, ?]".
std::string FormatInts(std::span<const int64_t> ints);
std::string FormatShape(ShapeView shape);

// A shape whose lengths, and even whose rank, may be unknown.
class PartialShape {
 public:
  PartialShape() = default;
  PartialShape(Shape lengths) : lengths_(std::move(lengths)), has_rank_(true) {}

  bool has_rank() const { return has_rank_; }
  bool is_complete() const { return has_rank_ && IsComplete(lengths_); }

  // Empty if the rank is unknown.
  const Shape& lengths() const& { return lengths_; }
  Shape lengths() && { return std::move(lengths_); }

  // As CheckShape, but lets unknown lengths pass.
  void Check() const;

  // Refuses a shape that cannot be this one. `subject` is what has that shape.
  void CheckAdmits(const PartialShape& actual, std::string_view subject) const;

 private:
  Shape lengths_;
  bool has_rank_ = false;
};

using Shapes = std::vector<PartialShape>;

// All that either of two compatible shapes knows.
PartialShape Merge(const PartialShape& a, const PartialShape& b);

std::string ToString(const PartialShape& shape);

}  // namespace axletree

#endif  // AXLETREE_BASE_SHAPE_H_
