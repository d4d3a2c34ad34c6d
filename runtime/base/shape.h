#ifndef AXLETREE_BASE_SHAPE_H_
#define AXLETREE_BASE_SHAPE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace axletree {

using Shape = std::vector<int64_t>;
using ShapeView = std::span<const int64_t>;

void CheckRank(size_t rank);

// Refuses too high a rank, a negative length, and a size in bytes that overflows. Zero lengths are
// left out of that size, so that no stride or partial product of a checked shape can overflow.
void CheckShape(ShapeView shape, size_t element_size);

// The shape must have been checked.
int64_t ElementCount(ShapeView shape);

// The shape that both broadcast to, if there is one.
std::optional<Shape> Broadcast(ShapeView a, ShapeView b);

// As in "[2, 3]".
std::string FormatShape(ShapeView shape);

}  // namespace axletree

#endif  // AXLETREE_BASE_SHAPE_H_
