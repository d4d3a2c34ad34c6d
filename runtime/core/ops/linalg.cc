#include <optional>
#include <utility>

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/matmul.h"

namespace axletree {
namespace {

ShapeView BatchOf(ShapeView shape) { return shape.first(shape.size() < 2 ? 0 : shape.size() - 2); }

std::pair<int64_t, int64_t> RowsAndColumns(ShapeView shape, bool is_transposed) {
  const int64_t rows = shape[shape.size() - 2], columns = shape.back();
  return is_transposed ? std::pair(columns, rows) : std::pair(rows, columns);
}

// Which of the two operands are stored with their last two axes swapped.
struct Transposed {
  bool x, y;
};

// A layer's weight has a row for each output.
constexpr Transposed kAsInLinear = {false, true};

Transposed AsDeclared(const Attrs& attrs) {
  return {attrs.Get<bool>("transpose_x1"), attrs.Get<bool>("transpose_x2")};
}

// A vector counts as one row on the left, and as one column on the right.
kernels::MatmulShapes MatchMatrices(const Call& call, Transposed transposed) {
  const ShapeView x = call.shape(0), y = call.shape(1);
  const auto refuse = [&](const auto&... reason) {
    return InvalidArgument("cannot multiply shapes ", FormatShape(x), " and ", FormatShape(y), ": ",
                           reason...);
  };
  if (x.empty() || y.empty()) throw refuse("each needs at least one axis");
  const bool flips_x = x.size() > 1 && transposed.x, flips_y = y.size() > 1 && transposed.y;
  const auto [m, inner] = x.size() == 1 ? std::pair(int64_t{1}, x[0]) : RowsAndColumns(x, flips_x);
  const auto [k, n] = y.size() == 1 ? std::pair(y[0], int64_t{1}) : RowsAndColumns(y, flips_y);
  if (!Compatible(inner, k)) throw refuse("inner lengths ", inner, " and ", k, " differ");
  std::optional<Shape> batch = Broadcast(BatchOf(x), BatchOf(y));
  if (!batch) throw refuse("the leading axes do not broadcast");
  return {BatchOf(x), BatchOf(y), *std::move(batch), m, k, n, flips_x, flips_y};
}

Shapes ProductShape(const Call& call, Transposed transposed) {
  kernels::MatmulShapes matched = MatchMatrices(call, transposed);
  if (call.shape(0).size() > 1) matched.batch.push_back(matched.m);
  if (call.shape(1).size() > 1) matched.batch.push_back(matched.n);
  return One(std::move(matched.batch));
}

Shapes MatmulShape(const Call& call) { return ProductShape(call, AsDeclared(call.attrs)); }

Shapes LinearShape(const Call& call) {
  PartialShape(Shape(2, kUnknown)).CheckAdmits(call.shape(1), "the weight");
  PartialShape(Shape{call.shape(1).front()}).CheckAdmits(call.shape(2), "the bias");
  return ProductShape(call, kAsInLinear);
}

void Matmul(const Call& call, Outputs out) {
  kernels::Matmul(call.input(0), call.input(1), nullptr,
                  MatchMatrices(call, AsDeclared(call.attrs)), out[0]);
}

void Linear(const Call& call, Outputs out) {
  kernels::Matmul(call.input(0), call.input(1), &call.input(2), MatchMatrices(call, kAsInLinear),
                  out[0]);
}

Value Product(const Value& x, bool flips_x, const Value& y, bool flips_y) {
  return Apply("matmul", {x, y}, {{"transpose_x1", flips_x}, {"transpose_x2", flips_y}});
}

Value ExpandIf(bool condition, const Value& x, int64_t axis) {
  return condition ? ExpandDims(x, axis) : x;
}

Values ProductGradient(const Backward& op, Transposed transposed) {
  const bool x_is_vector = op.x().rank() == 1, y_is_vector = op.y().rank() == 1;
  const bool flips_x = !x_is_vector && transposed.x, flips_y = !y_is_vector && transposed.y;
  const Value x = ExpandIf(x_is_vector, Conj(op.x()), -2);
  const Value y = ExpandIf(y_is_vector, Conj(op.y()), -1);
  const Value g = ExpandIf(x_is_vector, ExpandIf(y_is_vector, op.g(), -1), -2);
  const Value dx = flips_x ? Product(y, flips_y, g, true) : Product(g, false, y, !flips_y);
  // Transposed, a column becomes a row, which sums to the vector's shape.
  const Value dy =
      flips_y || y_is_vector ? Product(g, true, x, flips_x) : Product(x, !flips_x, g, false);
  return {SumLike(dx, op.x()), SumLike(dy, op.y())};
}

Values MatmulGradient(const Backward& op) { return ProductGradient(op, AsDeclared(op.attrs)); }

Values LinearGradient(const Backward& op) {
  Values gradients = ProductGradient(op, kAsInLinear);
  gradients.push_back(SumLike(op.g(), op.inputs[2]));
  return gradients;
}

}  // namespace

void AddLinalgOps(OpDefs& ops) {
  ops.push_back({
      .name = "matmul",
      .inputs = {{"x1", "T"}, {"x2", "T"}},
      .outputs = {{"out", "T"}},
      .attrs = {TypeAttr(kNumericTypes),
                {"transpose_x1", AX_ATTR_BOOL, false},
                {"transpose_x2", AX_ATTR_BOOL, false}},
      .shape_rule = MatmulShape,
      .kernel = Matmul,
      .gradient = MatmulGradient,
      .widens_halves = true,
  });
  ops.push_back(
      Transform("matmul_with_bias", kFloatTypes, {}, LinearShape, Linear, LinearGradient));
  ops.back().inputs = {{"x", "T"}, {"weight", "T"}, {"bias", "T"}};
}

}  // namespace axletree
