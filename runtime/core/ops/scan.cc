// Ops that carry a running total along an axis.

#include "runtime/kernels/scan.h"
#include "runtime/core/ops/declare.h"

namespace axletree {
namespace {

bool IsReversed(const Attrs& attrs) { return attrs.Get<bool>("reverse"); }

Shapes ScannedShape(const Call& call) {
  AxisOf(call);
  const PartialShape first = call.shape(0), last = call.inputs.back()->shape();
  first.CheckAdmits(last, "input 'terms'");
  return One(Merge(first, last));
}

void Sum(const Call& call, Outputs out) {
  kernels::CumulativeSum(call.input(0), AxisOf(call), IsReversed(call.attrs), out[0]);
}

void Prod(const Call& call, Outputs out) {
  kernels::CumulativeProd(call.input(0), AxisOf(call), IsReversed(call.attrs),
                          call.attrs.Get<bool>("exclusive"), out[0]);
}

void Recur(const Call& call, Outputs out) {
  kernels::Recurrence(call.input(0), call.input(1), AxisOf(call), IsReversed(call.attrs), out[0]);
}

// Applies an op along the same axis, in the opposite direction.
Value Back(const Backward& op, const char* name, std::initializer_list<Value> inputs) {
  return Apply(name, inputs, {op.attr("axis"), {"reverse", !IsReversed(op.attrs)}});
}

Values SumGradient(const Backward& op) { return {Back(op, "cumulative_sum", {op.g()})}; }

// An element's slope in a later result is the product of what came before it, times the product of
// what lies between the two. The recurrence adds up the latter without dividing.
Values ProdGradient(const Backward& op) {
  const Value &x = op.x(), &g = op.g();
  const Value before =
      Apply("cumulative_prod", {x}, {op.attr("axis"), op.attr("reverse"), {"exclusive", true}});
  if (op.attrs.Get<bool>("exclusive")) return {Chain(Back(op, "recurrence", {Conj(x), g}), before)};
  return {Chain(g + Back(op, "recurrence", {Conj(x), Chain(g, x)}), before)};
}

Values RecurrenceGradient(const Backward& op) {
  const Value by_terms = Back(op, "recurrence", {Conj(op.x()), op.g()});
  const Value totals = Apply("recurrence", {op.x(), op.y()}, {op.attr("axis"), op.attr("reverse")});
  return {Chain(by_terms, totals), by_terms};
}

OpDef Scan(const char* name, DTypeSet types, Kernel kernel, GradientRule gradient) {
  return Transform(name, types, {{"axis", AX_ATTR_INT}, {"reverse", AX_ATTR_BOOL, false}},
                   ScannedShape, std::move(kernel), gradient);
}

}  // namespace

void AddScanOps(OpDefs& ops) {
  ops.push_back(Scan("cumulative_sum", kNumericTypes, Sum, SumGradient));
  ops.push_back(Scan("cumulative_prod", kNumericTypes, Prod, ProdGradient));
  ops.back().attrs.push_back({"exclusive", AX_ATTR_BOOL, false});
  ops.push_back(Scan("recurrence", kInexactTypes, Recur, RecurrenceGradient));
  ops.back().inputs = {{"factors", "T"}, {"terms", "T"}};
}

}  // namespace axletree
