// Kernels that slide a window over a batch of images, whose axes are [image, channel, row, column].

#ifndef AXLETREE_KERNELS_WINDOWS_H_
#define AXLETREE_KERNELS_WINDOWS_H_

#include <array>
#include <cstdint>

#include "runtime/base/array.h"

namespace axletree::kernels {

// How the window moves along the rows or along the columns.
struct Slide {
  int64_t window;
  int64_t stride;
  int64_t padding;
  int64_t dilation;
  int64_t positions;  // How many places it stops at.
};

using Slides = std::array<Slide, 2>;

// Unfold gives each channel an image for every element of the window, with `fill` in the padding.
// Fold adds such images back into place.
void Unfold(const Array& x, const Slides& slides, double fill, Array& out);
void Fold(const Array& unfolded, const Slides& slides, Array& out);

// The axes of `filters` are [filter, channel within its group, row, column].
void Convolve(const Array& x, const Array& filters, const Slides& slides, int64_t groups,
              Array& out);

}  // namespace axletree::kernels

#endif  // AXLETREE_KERNELS_WINDOWS_H_
