#include "runtime/core/ops/stateful.h"
#include "runtime/core/resources/queue.h"
#include "runtime/core/run_scope.h"
#include "runtime/kernels/copy.h"

namespace axletree {
namespace {

void Make(const Call& call, Outputs out) {
  const int64_t capacity = call.attrs.Get<int64_t>("capacity");
  if (capacity < 1) throw InvalidArgument("the capacity is ", capacity, ", expected at least 1");
  out[0] =
      ShareResource(call, std::make_shared<Queue>(call.attrs.Get<DType>("dtype"),
                                                  call.attrs.Get<PartialShape>("shape"), capacity));
}

void Size(const Call& call, Outputs out) {
  *out[0].Allocate<int64_t>() = ResourceIn<Queue>(call.input(0)).size();
}

void Close(const Call& call, Outputs out) {
  ResourceIn<Queue>(call.input(0)).Close();
  Size(call, out);
}

void PutAll(const Call& call, std::span<const Array> elements, Outputs out) {
  const RunScope scope(call.attrs.Get<int64_t>("time_limit"));
  ResourceIn<Queue>(call.input(0)).Put(elements, call.context->options().is_interrupted);
  Size(call, out);
}

void Put(const Call& call, Outputs out) { PutAll(call, {&call.input(1), 1}, out); }

void PutMany(const Call& call, Outputs out) {
  const Array& batch = call.input(1);
  Shape one_row = batch.shape();
  const int64_t count = std::exchange(one_row[AxisIndex(0, one_row)], 1);
  std::vector<kernels::Range> ranges = kernels::AllOf(one_row);
  std::vector<Array> elements(count, Array(batch.dtype(), {one_row.begin() + 1, one_row.end()}));
  for (Array& element : elements) {
    kernels::Slice(batch, ranges, element);
    ++ranges[0].start;
  }
  PutAll(call, elements, out);
}

std::vector<Array> TakeSome(const Call& call, size_t count, size_t least) {
  const RunScope scope(call.attrs.Get<int64_t>("time_limit"));
  return ExpectedResource<Queue>(call.attrs, call.input(0))
      .Take(count, least, call.context->options().is_interrupted);
}

void Take(const Call& call, Outputs out) {
  out[0] = TakeSome(call, 1, 1).front();
  call.attrs.Get<PartialShape>("shape").CheckAdmits(out[0].shape(), "the element");
}

Shape Stacked(int64_t count, Shape element) {
  element.insert(element.begin(), count);
  return element;
}

Shapes BatchShape(const Call& call) {
  const int64_t count = call.attrs.Get<int64_t>("count");
  if (count < 1) throw InvalidArgument("the count is ", count, ", expected at least 1");
  const PartialShape& element = call.attrs.Get<PartialShape>("shape");
  if (!element.has_rank()) return One(element);
  return One(Stacked(call.attrs.Get<bool>("up_to") ? kUnknown : count, element.lengths()));
}

void TakeMany(const Call& call, Outputs out) {
  const PartialShape& shape = ResourceIn<Queue>(call.input(0)).shape();
  if (!shape.is_complete()) throw InvalidArgument("elements of shape ", shape, " may not stack");
  const Array one_row(out[0].dtype(), Stacked(1, shape.lengths()));
  const int64_t count = call.attrs.Get<int64_t>("count");
  std::vector<Array> rows;
  for (const Array& element : TakeSome(call, count, call.attrs.Get<bool>("up_to") ? 1 : count)) {
    rows.emplace_back(one_row).ShareElements(element);
  }
  out[0] = Array(out[0].dtype(), Stacked(rows.size(), shape.lengths()));
  kernels::Concatenate(rows, 0, out[0]);
}

// It gives the size of the queue afterwards.
OpDef Sized(const char* name, Kernel kernel) {
  return Stateful(name, FixedArg("size", DType::kInt64), {}, ScalarShape, std::move(kernel));
}

AttrDef TimeLimit() { return {"time_limit", AX_ATTR_INT, int64_t{0}}; }

OpDef Putting(const char* name, Kernel kernel) {
  OpDef def = Sized(name, std::move(kernel));
  def.inputs.push_back({"value", "T"});
  def.attrs = {TypeAttr(kAllTypes), TimeLimit()};
  return def;
}

OpDef Taking(const char* name, ShapeRule shape_rule, Kernel kernel) {
  OpDef def = Stateful(name, {"out", "dtype"}, ContentAttrs(), shape_rule, std::move(kernel));
  def.attrs.push_back(TimeLimit());
  return def;
}

}  // namespace

void AddQueueOps(OpDefs& ops) {
  ops.push_back(ResourceMaker("fifo_queue", {"capacity", AX_ATTR_INT}, Make));
  ops.push_back(Sized("queue_size", Size));
  ops.push_back(Sized("queue_close", Close));
  ops.push_back(Putting("queue_put", Put));
  ops.push_back(Putting("queue_put_many", PutMany));
  ops.push_back(Taking("queue_take", DeclaredShape, Take));
  ops.push_back(Taking("queue_take_many", BatchShape, TakeMany));
  ops.back().attrs.push_back({"count", AX_ATTR_INT});
  ops.back().attrs.push_back({"up_to", AX_ATTR_BOOL, false});
}

}  // namespace axletree
