// Ops that slide a window over images, whose axes are [image, channel, row, column].

#include "runtime/kernels/windows.h"
#include "runtime/core/ops/declare.h"

namespace axletree {
namespace {

// Two such numbers can be multiplied, and a few products added, without overflow.
constexpr int64_t kLargestSetting = 1 << 30;

int64_t Setting(const Attrs& attrs, const char* name, size_t side, int64_t least) {
  const IntList& pair = attrs.Get<IntList>(name);
  if (pair.size() != 2 || pair[side] < least || pair[side] > kLargestSetting) {
    throw InvalidArgument("the ", name, " is ", FormatInts(pair), ", expected two numbers from ",
                          least, " to ", kLargestSetting);
  }
  return pair[side];
}

kernels::Slides SlidesOver(ShapeView images, const Attrs& attrs) {
  PartialShape(Shape(4, kUnknown)).CheckAdmits(Shape(images.begin(), images.end()), "the images");
  kernels::Slides slides;
  for (size_t side = 0; side < 2; ++side) {
    kernels::Slide& slide = slides[side] = {
        Setting(attrs, "window", side, 1), Setting(attrs, "stride", side, 1),
        Setting(attrs, "padding", side, 0), Setting(attrs, "dilation", side, 1), kUnknown};
    const int64_t length = images[2 + side], span = (slide.window - 1) * slide.dilation + 1;
    if (length == kUnknown) continue;
    if (length < span - 2 * slide.padding) {
      throw InvalidArgument("a window that spans ", span, " does not fit in a length of ", length,
                            " with a padding of ", slide.padding);
    }
    slide.positions = (length - span + 2 * slide.padding) / slide.stride + 1;
  }
  return slides;
}

Shape UnfoldedShape(ShapeView images, const Attrs& attrs) {
  const auto [down, across] = SlidesOver(images, attrs);
  return {images[0], images[1], down.window * across.window, down.positions, across.positions};
}

Shapes Unfolded(const Call& call) { return One(UnfoldedShape(call.shape(0), call.attrs)); }

Shapes Folded(const Call& call) {
  PartialShape(UnfoldedShape(call.shape(1), call.attrs)).CheckAdmits(call.shape(0), "input 'x'");
  return ShapeOfLast(call);
}

Shapes Convolved(const Call& call) {
  const Shape shape = UnfoldedShape(call.shape(0), call.attrs);
  const IntList& window = call.attrs.Get<IntList>("window");
  const int64_t groups = call.attrs.Get<int64_t>("groups"),
                count = call.attrs.Get<int64_t>("count");
  const int64_t channels = shape[1];
  if (groups < 1 || count < 1 || count % groups != 0 ||
      (channels != kUnknown && channels % groups != 0)) {
    throw InvalidArgument(count, " filter(s) and the channels of shape ",
                          FormatShape(call.shape(0)), " do not split into ", groups, " group(s)");
  }
  PartialShape(
      Shape{count, channels == kUnknown ? kUnknown : channels / groups, window[0], window[1]})
      .CheckAdmits(call.shape(1), "input 'filters'");
  return One(Shape{shape[0], count, shape[3], shape[4]});
}

void Unfold(const Call& call, Outputs out) {
  kernels::Unfold(call.input(0), SlidesOver(call.shape(0), call.attrs),
                  call.attrs.Get<double>("fill"), out[0]);
}

void Fold(const Call& call, Outputs out) {
  kernels::Fold(call.input(0), SlidesOver(call.shape(1), call.attrs), out[0]);
}

void Convolve(const Call& call, Outputs out) {
  kernels::Convolve(call.input(0), call.input(1), SlidesOver(call.shape(0), call.attrs),
                    call.attrs.Get<int64_t>("groups"), out[0]);
}

Value Slid(const Backward& op, const char* name, std::initializer_list<Value> inputs) {
  return Apply(name, inputs,
               {op.attr("window"), op.attr("stride"), op.attr("padding"), op.attr("dilation")});
}

Values UnfoldGradient(const Backward& op) { return {Slid(op, "fold_like", {op.g(), op.x()})}; }
Values FoldGradient(const Backward& op) { return {Slid(op, "unfold", {op.g()})}; }

// For each image and group, the result is the matrix of its filters times that of its windows.
Values ConvolutionGradient(const Backward& op) {
  const auto reshape = [](const Value& x, IntList shape) {
    return Apply("reshape", {x}, {{"shape", std::move(shape)}});
  };
  const int64_t groups = op.attrs.Get<int64_t>("groups");
  const int64_t count = op.attrs.Get<int64_t>("count") / std::max<int64_t>(groups, 1);
  const Value unfolded = Slid(op, "unfold", {op.x()});
  const Value filters = reshape(op.y(), {groups, count, -1});
  // In "reshape", -2 keeps the length of an axis.
  const Value g = reshape(op.g(), {-2, groups, count, -1});
  const Value by_windows = Apply("matmul", {filters, g}, {{"transpose_x1", true}});
  const Value windows = Apply("reshape_like", {unfolded, by_windows});
  const Value by_filters =
      SumLike(Apply("matmul", {g, windows}, {{"transpose_x2", true}}), filters);
  return {Slid(op, "fold_like", {Apply("reshape_like", {by_windows, unfolded}), op.x()}),
          Apply("reshape_like", {by_filters, op.y()})};
}

OpDef Sliding(const char* name, ShapeRule shape_rule, Kernel kernel, GradientRule gradient) {
  return Transform(name, kFloatTypes,
                   {{"window", AX_ATTR_INT_LIST},
                    {"stride", AX_ATTR_INT_LIST, IntList{1, 1}},
                    {"padding", AX_ATTR_INT_LIST, IntList{0, 0}},
                    {"dilation", AX_ATTR_INT_LIST, IntList{1, 1}}},
                   shape_rule, std::move(kernel), gradient);
}

}  // namespace

void AddWindowOps(OpDefs& ops) {
  ops.push_back(Sliding("unfold", Unfolded, Unfold, UnfoldGradient));
  ops.back().attrs.push_back({"fill", AX_ATTR_FLOAT, 0.0});
  ops.push_back(WithLike(Sliding("fold_like", Folded, Fold, FoldGradient)));
  // The lengths of the filters are attributes too, because a gradient rule knows only ranks.
  ops.push_back(Sliding("conv", Convolved, Convolve, ConvolutionGradient));
  ops.back().inputs.push_back({"filters", "T"});
  ops.back().attrs.push_back({"count", AX_ATTR_INT});
  ops.back().attrs.push_back({"groups", AX_ATTR_INT, int64_t{1}});
}

}  // namespace axletree
