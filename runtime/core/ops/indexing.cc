// Ops that take parts of a tensor or join them, each with its adjoint.

#include <algorithm>

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/gather.h"

namespace axletree {
namespace {

// As Python clips a slice.
int64_t Clip(int64_t position, int64_t length, int64_t step) {
  if (position < 0) position += length;
  return step > 0 ? std::clamp<int64_t>(position, 0, length)
                  : std::clamp<int64_t>(position, -1, length - 1);
}

int64_t CountSteps(int64_t start, int64_t stop, int64_t step) {
  if (step > 0) return start < stop ? (stop - start - 1) / step + 1 : 0;
  return stop < start ? (stop - start + 1) / step + 1 : 0;
}

// What the attributes take from a shape. They cover its leading axes, and a step of 0 is an index.
class Selection {
 public:
  Selection(const Attrs& attrs, ShapeView whole) : rank_(whole.size()) {
    const IntList &starts = attrs.Get<IntList>("starts"), &stops = attrs.Get<IntList>("stops"),
                  &steps = attrs.Get<IntList>("steps");
    const bool has_only_indices = stops.empty() && steps.empty();
    if (!has_only_indices && (stops.size() != starts.size() || steps.size() != starts.size())) {
      throw InvalidArgument("'starts', 'stops' and 'steps' differ in length");
    }
    if (starts.size() > whole.size()) {
      throw OutOfRange(starts.size(), " indices are too many for shape ", FormatShape(whole));
    }
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      const int64_t length = whole[axis];
      int64_t step = 1;
      if (axis < starts.size()) step = has_only_indices ? 0 : steps[axis];
      int64_t start = 0, count = length;
      if (axis < starts.size() && length != kUnknown) {
        if (step == 0 && (starts[axis] < -length || starts[axis] >= length)) {
          throw OutOfRange("index ", starts[axis], " is outside axis ", axis, " of shape ",
                           FormatShape(whole));
        }
        start = Clip(starts[axis], length, step);
        count = step == 0 ? 1 : CountSteps(start, Clip(stops[axis], length, step), step);
      }
      ranges_[axis] = {count == 0 ? 0 : start, step, count};
    }
  }

  std::span<const kernels::Range> ranges() const { return {ranges_, rank_}; }

  // It lacks the axes that an index removes.
  Shape shape() const {
    Shape shape;
    for (const kernels::Range& range : ranges()) {
      if (range.step != 0) shape.push_back(range.count);
    }
    return shape;
  }

 private:
  size_t rank_;
  kernels::Range ranges_[AX_MAX_RANK];
};

Shapes Sliced(const Call& call) { return One(Selection(call.attrs, call.shape(0)).shape()); }

Shapes Unsliced(const Call& call) {
  PartialShape(Selection(call.attrs, call.shape(1)).shape()).CheckAdmits(call.shape(0), "the part");
  return ShapeOfLast(call);
}

void Slice(const Call& call, Outputs out) {
  kernels::Slice(call.input(0), Selection(call.attrs, call.shape(0)).ranges(), out[0]);
}

void Unslice(const Call& call, Outputs out) {
  kernels::Unslice(call.input(0), Selection(call.attrs, call.shape(1)).ranges(), out[0]);
}

Values WithSameSlice(const Backward& op, const char* name, std::initializer_list<Value> inputs) {
  return {Apply(name, inputs, {op.attr("starts"), op.attr("stops"), op.attr("steps")})};
}
Values SliceGradient(const Backward& op) {
  return WithSameSlice(op, "unslice_like", {op.g(), op.x()});
}
Values UnsliceGradient(const Backward& op) { return WithSameSlice(op, "slice", {op.g()}); }

// The indices are input 1, and take the place of one axis of the input `whole`.
Shape TakenShape(const Call& call, size_t whole) {
  Shape shape = call.shape(whole);
  const auto place = shape.erase(shape.begin() + AxisOf(call, whole));
  shape.insert(place, call.shape(1).begin(), call.shape(1).end());
  return shape;
}

Shapes Taken(const Call& call) { return One(TakenShape(call, 0)); }

Shapes Scattered(const Call& call) {
  PartialShape(TakenShape(call, 2)).CheckAdmits(call.shape(0), "the part");
  return ShapeOfLast(call);
}

void Take(const Call& call, Outputs out) {
  kernels::Take(call.input(0), call.input(1), AxisOf(call, 0), out[0]);
}
void Scatter(const Call& call, Outputs out) {
  kernels::ScatterAdd(call.input(0), call.input(1), AxisOf(call, 2), out[0]);
}

Values TakeGradient(const Backward& op) {
  return {Apply("scatter_add_like", {op.g(), op.y(), op.x()}, {op.attr("axis")})};
}
Values ScatterGradient(const Backward& op) {
  return {Apply("take", {op.g(), op.y()}, {op.attr("axis")})};
}

Shapes PutShape(const Call& call) {
  PartialShape(Shape{kUnknown}).CheckAdmits(call.shape(0), "input 'x'");
  PartialShape(call.shape(1)).CheckAdmits(call.shape(2), "input 'values'");
  return ShapeOfFirst(call);
}

void Put(const Call& call, Outputs out) {
  kernels::Put(call.input(0), call.input(1), call.input(2), out[0]);
}

// A value that a later one overwrote has no part in the result.
Values PutGradient(const Backward& op) {
  const Value& indices = op.y();
  const auto take = [&](const Value& x) {
    return Apply("take", {x, indices}, {{"axis", int64_t{0}}});
  };
  const auto count = [](const Value& x) {
    const Value flat = Apply("reshape", {x}, {{"shape", IntList{-1}}});
    return Apply("reshape_like", {Apply("positions", {flat}, {{"axis", int64_t{0}}}), x});
  };
  const Value turns = count(indices),
              last_turns = take(Apply("put", {count(op.x()), indices, turns}));
  const Value zeros = Apply("broadcast_like", {op.g().Scalar(0), indices});
  return {Apply("put", {op.g(), indices, zeros}), indices,
          Only(Apply("equal", {turns, last_turns}), take(op.g()))};
}

OpDef WithIndices(OpDef def) {
  def.inputs.push_back({"indices", "I"});
  def.attrs.push_back(TypeAttr(kIntegerTypes, "I"));
  return def;
}

// The shape of the inputs from `first` on, end to end.
Shape JoinedShape(const Call& call, size_t first) {
  const size_t axis = AxisOf(call, first);
  Shape shape = call.shape(first);
  int64_t total = 0;
  for (size_t i = first; i < call.inputs.size(); ++i) {
    shape[axis] = kUnknown;
    PartialShape(shape).CheckAdmits(call.shape(i), Concat("input ", i));
    shape = Merge(shape, call.shape(i)).lengths();
    if (total == kUnknown || shape[axis] == kUnknown) {
      total = kUnknown;
    } else if (__builtin_add_overflow(total, shape[axis], &total)) {
      throw InvalidArgument("the joined length overflows 64 bits");
    }
  }
  shape[axis] = total;
  return shape;
}

Shapes Joined(const Call& call) { return One(JoinedShape(call, 0)); }

Shapes Parted(const Call& call) {
  PartialShape(JoinedShape(call, 1)).CheckAdmits(call.shape(0), "the whole");
  Shapes shapes;
  for (const TensorRef& like : call.inputs.subspan(1)) shapes.push_back(like->shape());
  return shapes;
}

void Concatenate(const Call& call, Outputs out) {
  std::vector<Array> parts;
  for (const TensorRef& input : call.inputs) parts.push_back(input->array());
  kernels::Concatenate(parts, AxisOf(call, 0), out[0]);
}

void Split(const Call& call, Outputs out) {
  const size_t axis = AxisOf(call, 0);
  std::vector<kernels::Range> ranges = kernels::AllOf(call.shape(0));
  for (Array& part : out) {
    ranges[axis].count = part.shape()[axis];
    kernels::Slice(call.input(0), ranges, part);
    ranges[axis].start += part.shape()[axis];
  }
}

Values ConcatGradient(const Backward& op) {
  Values inputs = op.inputs;
  inputs.insert(inputs.begin(), op.g());
  return ApplyToList("split_like", inputs, {op.attr("T"), op.attr("N"), op.attr("axis")});
}
Values SplitGradient(const Backward& op) {
  return ApplyToList("concat", op.gradients, {op.attr("T"), op.attr("N"), op.attr("axis")});
}

ArgDef List(const char* name) { return {.name = name, .type_attr = "T", .length_attr = "N"}; }

}  // namespace

void AddIndexingOps(OpDefs& ops) {
  const std::vector<AttrDef> bounds = {{"starts", AX_ATTR_INT_LIST},
                                       {"stops", AX_ATTR_INT_LIST, IntList()},
                                       {"steps", AX_ATTR_INT_LIST, IntList()}};
  ops.push_back(Transform("slice", kAllTypes, bounds, Sliced, Slice, SliceGradient));
  ops.push_back(
      WithLike(Transform("unslice_like", kAllTypes, bounds, Unsliced, Unslice, UnsliceGradient)));

  const std::vector<AttrDef> axis = {{"axis", AX_ATTR_INT}};
  ops.push_back(WithIndices(Transform("take", kAllTypes, axis, Taken, Take, TakeGradient)));
  ops.push_back(WithLike(WithIndices(
      Transform("scatter_add_like", kInexactTypes, axis, Scattered, Scatter, ScatterGradient))));
  ops.push_back(WithIndices(Transform("put", kAllTypes, {}, PutShape, Put, PutGradient)));
  ops.back().inputs.push_back({"values", "T"});

  const std::vector<AttrDef> parts = {{"N", AX_ATTR_INT}, {"axis", AX_ATTR_INT}};
  ops.push_back(Transform("concat", kAllTypes, parts, Joined, Concatenate, ConcatGradient));
  ops.back().inputs = {List("inputs")};
  ops.push_back(Transform("split_like", kAllTypes, parts, Parted, Split, SplitGradient));
  ops.back().inputs.push_back(List("likes"));
  ops.back().outputs = {List("outputs")};
}

}  // namespace axletree
