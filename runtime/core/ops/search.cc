// Ops that find the positions of elements by their values.

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/gather.h"
#include "runtime/kernels/sort.h"

namespace axletree {
namespace {

void ArgSort(const Call& call, Outputs out) {
  kernels::ArgSort(call.input(0), AxisOf(call), call.attrs.Get<bool>("descending"), out[0]);
}

Shapes SearchedShape(const Call& call) {
  PartialShape(Shape{kUnknown}).CheckAdmits(call.shape(0), "input 'sorted'");
  return ShapeOfLast(call);
}

void SearchSorted(const Call& call, Outputs out) {
  kernels::SearchSorted(call.input(0), call.input(1), call.attrs.Get<bool>("right"), out[0]);
}

Shapes SomeVector(const Call&) { return One(Shape{kUnknown}); }
void FindTrue(const Call& call, Outputs out) { kernels::FindTrue(call.input(0), out[0]); }

OpDef Search(const char* name, DTypeSet types, std::vector<AttrDef> attrs, ShapeRule shape_rule,
             Kernel kernel) {
  return Giving(DType::kInt64,
                Transform(name, types, std::move(attrs), shape_rule, std::move(kernel), nullptr));
}

}  // namespace

void AddSearchOps(OpDefs& ops) {
  ops.push_back(Search("argsort", kRealTypes,
                       {{"axis", AX_ATTR_INT}, {"descending", AX_ATTR_BOOL, false}}, ShapeWithAxis,
                       ArgSort));
  ops.push_back(Search("searchsorted", kRealTypes, {{"right", AX_ATTR_BOOL, false}}, SearchedShape,
                       SearchSorted));
  ops.back().inputs = {{"sorted", "T"}, {"values", "T"}};
  ops.push_back(AnyRank(Search("find_true", kBoolType, {}, SomeVector, FindTrue)));
}

}  // namespace axletree
