#include "runtime/kernels/windows.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/matmul.h"
#include "runtime/kernels/parallel.h"

namespace axletree::kernels {
namespace {

// A convolution unfolds about this many bytes at a time, so that they are still cached when BLAS
// reads them.
constexpr int64_t kTileBytes = 256 << 10;

// BLAS is slow for a product with fewer columns than this.
constexpr int64_t kLeastColumns = 192;

// The positions at which one element of the window is inside the image, and where it then is.
struct Overlap {
  Overlap(const Slide& slide, int64_t element, int64_t length)
      : offset(element * slide.dilation - slide.padding), stride(slide.stride) {
    const auto first_from = [&](int64_t place) {
      return std::clamp<int64_t>((place - offset + stride - 1) / stride, 0, slide.positions);
    };
    begin = first_from(0);
    end = first_from(length);
  }

  int64_t at(int64_t position) const { return offset + position * stride; }

  int64_t offset, stride, begin, end;
};

struct Images {
  Images(const Array& x, const Slides& slides)
      : height(x.shape()[2]), width(x.shape()[3]), down(slides[0]), across(slides[1]) {}

  int64_t area() const { return height * width; }
  int64_t window() const { return down.window * across.window; }
  int64_t positions() const { return down.positions * across.positions; }

  // Calls `visit(row of the image, its overlap)` for each element of the window, and within that
  // for each row of positions from `first` to `last`. The row is -1 in the padding.
  void Visit(int64_t first, int64_t last, auto visit) const {
    for (int64_t i = 0; i < down.window; ++i) {
      const Overlap rows(down, i, height);
      for (int64_t j = 0; j < across.window; ++j) {
        const Overlap columns(across, j, width);
        for (int64_t row = first; row < last; ++row) {
          visit(row >= rows.begin && row < rows.end ? rows.at(row) : -1, columns);
        }
      }
    }
  }

  // Gives the end of what it wrote.
  template <class T>
  T* Unfold(const T* image, int64_t first, int64_t last, T fill, T* out) const {
    Visit(first, last, [&](int64_t row, const Overlap& columns) {
      T* line = std::exchange(out, out + across.positions);
      if (row < 0 || columns.begin == columns.end) return std::fill(line, out, fill);
      const T* source = image + row * width + columns.at(columns.begin);
      line = std::fill_n(line, columns.begin, fill);
      const int64_t count = columns.end - columns.begin, stride = columns.stride;
      if (stride == 1) std::copy_n(source, count, line);
      for (int64_t i = 0; stride != 1 && i < count; ++i) line[i] = source[i * stride];
      std::fill(line + count, out, fill);
    });
    return out;
  }

  int64_t height, width;
  Slide down, across;
};

template <class T>
void ConvolveInTiles(const Array& x, const Array& filters, const Images& images, int64_t groups,
                     T* result) {
  const int64_t count = filters.shape()[0] / groups, channels = filters.shape()[1];
  const int64_t depth = channels * images.window(), across = images.across.positions;
  const int64_t columns = std::max<int64_t>(kLeastColumns, kTileBytes / sizeof(T) / depth);
  const int64_t tiles = std::clamp<int64_t>(images.positions() / columns, 1, images.down.positions);
  const auto start = [&](int64_t tile) { return tile * images.down.positions / tiles; };
  const int64_t most = (start(1) + 1) * across;
  ThreadCount();  // It turns the threads of BLAS off.
  ParallelFor(
      x.shape()[0] * groups * tiles, 1.0 * depth * most * (1 + count / 16.0),
      [&](int64_t begin, int64_t end) {
        Array room(x.dtype(), {depth, most});
        T* unfolded = room.Allocate<T>();
        for (int64_t task = begin; task < end; ++task) {
          const int64_t group = task / tiles, first = start(task % tiles),
                        last = start(task % tiles + 1);
          T* next = unfolded;
          for (int64_t channel = group * channels; channel < (group + 1) * channels; ++channel) {
            next = images.Unfold(x.data<T>() + channel * images.area(), first, last, T{0}, next);
          }
          MultiplyMatrices(filters.data<T>() + group % groups * count * depth, unfolded,
                           result + group * count * images.positions() + first * across, count,
                           depth, (last - first) * across, images.positions());
        }
      });
}

}  // namespace

void Unfold(const Array& x, const Slides& slides, double fill, Array& out) {
  const Images images(x, slides);
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() == 0) return;
    const int64_t size = images.window() * images.positions();
    ParallelFor(out.size() / size, size, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        images.Unfold<T>(x.data<T>() + i * images.area(), 0, images.down.positions, fill,
                         result + i * size);
      }
    });
  });
}

void Fold(const Array& unfolded, const Slides& slides, Array& out) {
  const Images images(out, slides);
  Visit<kFloatTypes>(out.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() == 0) return;
    const int64_t size = images.window() * images.positions();
    ParallelFor(out.size() / images.area(), size, [&](int64_t begin, int64_t end) {
      const T* next = unfolded.data<T>() + begin * size;
      for (int64_t i = begin; i < end; ++i) {
        T* image = result + i * images.area();
        std::fill_n(image, images.area(), T{0});
        images.Visit(0, images.down.positions, [&](int64_t row, const Overlap& columns) {
          const T* line = std::exchange(next, next + images.across.positions);
          for (int64_t j = columns.begin; row >= 0 && j < columns.end; ++j) {
            image[row * images.width + columns.at(j)] += line[j];
          }
        });
      }
    });
  });
}

void Convolve(const Array& x, const Array& filters, const Slides& slides, int64_t groups,
              Array& out) {
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    if (out.size() > 0 && filters.size() > 0) {
      ConvolveInTiles(x, filters, Images(x, slides), groups, result);
    } else {
      std::fill_n(result, out.size(), T{0});
    }
  });
}

}  // namespace axletree::kernels
