#include <optional>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/kernels/matmul.h"

namespace axletree {
namespace {

ShapeView BatchOf(ShapeView shape) { return shape.first(shape.size() < 2 ? 0 : shape.size() - 2); }

// A vector counts as one row on the left, and as one column on the right.
kernels::MatmulShapes MatchMatrices(ShapeView x, ShapeView y) {
  const auto refuse = [&](const auto&... reason) {
    return InvalidArgument("cannot multiply shapes ", FormatShape(x), " and ", FormatShape(y), ": ",
                           reason...);
  };
  if (x.empty() || y.empty()) throw refuse("each needs at least one axis");
  const int64_t m = x.size() == 1 ? 1 : x[x.size() - 2];
  const int64_t k = y.size() == 1 ? y[0] : y[y.size() - 2];
  const int64_t n = y.size() == 1 ? 1 : y.back();
  if (x.back() != k) throw refuse("inner lengths ", x.back(), " and ", k, " differ");
  std::optional<Shape> batch = Broadcast(BatchOf(x), BatchOf(y));
  if (!batch) throw refuse("the leading axes do not broadcast");
  return {BatchOf(x), BatchOf(y), *std::move(batch), m, k, n};
}

Shapes ProductShape(const Call& call) {
  const kernels::MatmulShapes matched = MatchMatrices(call.shape(0), call.shape(1));
  Shape shape = matched.batch;
  if (call.shape(0).size() > 1) shape.push_back(matched.m);
  if (call.shape(1).size() > 1) shape.push_back(matched.n);
  return {shape};
}

void Multiply(const Call& call, Outputs out) {
  kernels::Matmul(call.input(0), call.input(1), MatchMatrices(call.shape(0), call.shape(1)),
                  out[0]);
}

}  // namespace

std::vector<OpDef> LinalgOps() {
  return {{
      .name = "matmul",
      .inputs = {{"x1", "T"}, {"x2", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(kNumericTypes)},
      .shape_rule = ProductShape,
      .kernel = Multiply,
  }};
}

}  // namespace axletree
