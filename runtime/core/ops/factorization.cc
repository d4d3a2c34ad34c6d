// Ops that factorize stacks of matrices, or solve equations with them.

#include <algorithm>
#include <numeric>

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/factorize.h"

namespace axletree {
namespace {

constexpr DTypeSet kLapackTypes = {DType::kFloat64, DType::kComplex128};

// The shape of a stack of m-by-n matrices.
struct Stack {
  explicit Stack(const Shape& shape) : batch(shape) {
    if (shape.size() < 2)
      throw InvalidArgument("shape ", FormatShape(shape), " is not that of matrices");
    m = shape[shape.size() - 2];
    n = shape.back();
    batch.resize(shape.size() - 2);
  }

  static Stack Square(const Shape& shape) {
    Stack stack(shape);
    if (!Compatible(stack.m, stack.n))
      throw InvalidArgument("the matrices of shape ", FormatShape(shape), " are not square");
    stack.m = stack.n = std::max(stack.m, stack.n);
    return stack;
  }

  PartialShape Of(std::initializer_list<int64_t> lengths) const {
    Shape shape = batch;
    shape.insert(shape.end(), lengths);
    return shape;
  }

  Shape batch;
  int64_t m, n;
};

Shapes SolvedShape(const Call& call) {
  const Stack x = Stack::Square(call.shape(0));
  x.Of({x.n, kUnknown}).CheckAdmits(call.shape(1), "the right side");
  return ShapeOfLast(call);
}

Shapes DeterminantShapes(const Call& call) {
  return Shapes(2, Stack::Square(call.shape(0)).Of({}));
}

Shapes CholeskyShape(const Call& call) {
  const Stack x = Stack::Square(call.shape(0));
  return One(x.Of({x.n, x.n}));
}

Shapes EigenShapes(const Call& call) {
  const Stack x = Stack::Square(call.shape(0));
  return {x.Of({x.n}), x.Of({x.n, x.n})};
}

Shapes QrShapes(const Call& call) {
  const Stack x(call.shape(0));
  if (x.m != kUnknown && x.m < x.n)
    throw InvalidArgument("the matrices of shape ", FormatShape(call.shape(0)), " are wide");
  return {x.Of({x.m, call.attrs.Get<bool>("complete") ? x.m : x.n}), x.Of({x.n, x.n})};
}

Shapes SvdShapes(const Call& call) {
  const Stack x(call.shape(0));
  const int64_t k = std::min(x.m, x.n);  // It is unknown if either is.
  return {x.Of({x.m, k}), x.Of({k}), x.Of({k, x.n})};
}

// The rules below are the usual ones, as in Giles (2008) and Seeger et al. (2017).

Value Product(const Value& x, const Value& y) { return Apply("matmul", {x, y}); }
Value Product(const Value& x, const Value& y, const Value& z) { return Product(Product(x, y), z); }
Value Solve(const Value& x, const Value& y) { return Apply("solve", {x, y}); }
Value AsRow(const Value& vector) { return ExpandDims(vector, -2); }
Value AsColumn(const Value& vector) { return ExpandDims(vector, -1); }

Value Adjoint(const Value& x) {
  IntList axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axes.size() - 2], axes.back());
  return Apply("permute_dims", {Conj(x)}, {{"axes", axes}});
}

// Compares the row of each element of a square matrix with its column.
Value Places(const char* comparison, const Value& square) {
  const Value numbers = Apply("positions", {square}, {{"axis", int64_t{-1}}});
  return Apply(comparison, {AsColumn(numbers), numbers});
}

Value OnlyDiagonal(const Value& x) { return Only(Places("equal", x), x); }
Value LowerHalf(const Value& x) { return Only(Places("greater", x), x) + 0.5 * OnlyDiagonal(x); }
Value Hermitian(const Value& x) { return 0.5 * (x + Adjoint(x)); }
Value Skew(const Value& x) { return x - Adjoint(x); }

Value Diagonal(const Value& vector, DType dtype) {
  return Only(Places("equal", vector), AsRow(Cast(vector, dtype)));
}

// Divides each element by the difference between the values of its column and its row, and zeroes
// the diagonal. A zero stays zero even between equal values.
Value OverGaps(const Value& x, const Value& values) {
  const Value gaps = Cast(AsRow(values) - AsColumn(values), x.dtype()), one = x.Scalar(1);
  const Value is_diagonal = Places("equal", x);
  return Apply("where", {is_diagonal, x.Scalar(0),
                         Chain(x, one / Apply("where", {is_diagonal, one, gaps}))});
}

Values Factors(const Backward& op, const char* name) { return ApplyToList(name, op.inputs, {}); }

// The rank of a gradient is unknown, so it takes the shape of the matrix that it belongs to.
Value Shaped(const Value& gradient, const Value& like) {
  return Apply("reshape_like", {gradient, like});
}

Values SolveGradient(const Backward& op) {
  const Value dy = Solve(Adjoint(op.x()), op.g());
  return {-Product(dy, Adjoint(Solve(op.x(), op.y()))), dy};
}

Values DeterminantGradient(const Backward& op) {
  const Value& x = op.x();
  const Value turn = op.g() * Conj(Factors(op, "slogdet")[0]);
  const Value scale = Cast(op.gradients[1], x.dtype()) + (turn - RealPart(turn));
  const Value identity = Apply("broadcast_like", {Cast(Places("equal", x), x.dtype()), x});
  return {AsColumn(AsColumn(scale)) * Solve(Adjoint(x), identity)};
}

Values CholeskyGradient(const Backward& op) {
  const Value upper = Adjoint(Apply("cholesky", {op.x()}));
  return {Hermitian(
      Solve(upper, Adjoint(Solve(upper, LowerHalf(Product(upper, Shaped(op.g(), upper)))))))};
}

Values QrGradient(const Backward& op) {
  if (op.attrs.Get<bool>("complete")) throw InvalidArgument("a complete Q has no gradient");
  const Values factors = Factors(op, "qr");
  const Value &q = factors[0], &r = factors[1], dq = Shaped(op.g(), q),
              dr = Shaped(op.gradients[1], r);
  const Value half = LowerHalf(Product(r, Adjoint(dr)) - Product(Adjoint(dq), q));
  return {Adjoint(Solve(r, Adjoint(dq + Product(q, half + Adjoint(half)))))};
}

Values SvdGradient(const Backward& op) {
  const Values factors = Factors(op, "svd");
  const Value &u = factors[0], s = Cast(factors[1], u.dtype()), &vh = factors[2];
  const Value du = Shaped(op.g(), u), dvh = Shaped(op.gradients[2], vh), inverse = s.Scalar(1) / s;
  const Value left = Product(Adjoint(u), du), right = Product(dvh, Adjoint(vh));
  Value core = OverGaps(Skew(left) * AsRow(s) - AsColumn(s) * Skew(right), s * s) +
               Diagonal(Shaped(op.gradients[1], s), u.dtype());
  if (kComplexTypes.contains(u.dtype()))
    core = core + Chain(0.5 * OnlyDiagonal(Skew(left)), AsRow(inverse));
  // These are the parts of the gradients that point out of the spans of U and V.
  const Value beside_u = Chain(du - Product(u, left), AsRow(inverse));
  const Value beside_v = Chain(dvh - Product(right, vh), AsColumn(inverse));
  return {Product(Product(u, core) + beside_u, vh) + Product(u, beside_v)};
}

Values EighGradient(const Backward& op) {
  const Values factors = Factors(op, "eigh");
  const Value& v = factors[1];
  const Value core = OverGaps(Product(Adjoint(v), Shaped(op.gradients[1], v)), factors[0]) +
                     Diagonal(Shaped(op.g(), factors[0]), v.dtype());
  return {Hermitian(Product(v, core, Adjoint(v)))};
}

Values EigGradient(const Backward& op) {
  const Values factors = Factors(op, "eig");
  const Value &v = factors[1], vh = Adjoint(v), turn = Product(vh, op.gradients[1]);
  // Each vector keeps a length of 1.
  const Value allowed = turn - Product(vh, v, OnlyDiagonal(RealPart(turn)));
  return {Solve(
      vh, Product(OverGaps(allowed, factors[0]) + Diagonal(Shaped(op.g(), factors[0]), v.dtype()),
                  vh))};
}

OpDef Factorization(const char* name, std::vector<ArgDef> outputs, ShapeRule shape_rule,
                    void (*kernel)(const Array&, Outputs), GradientRule gradient,
                    DTypeSet types = kLapackTypes) {
  const auto run = [kernel](const Call& call, Outputs out) { kernel(call.input(0), out); };
  OpDef def = Transform(name, types, {}, shape_rule, run, gradient);
  def.outputs = std::move(outputs);
  return def;
}

}  // namespace

void AddFactorizationOps(OpDefs& ops) {
  const auto solve = [](const Call& call, Outputs out) {
    kernels::Solve(call.input(0), call.input(1), out);
  };
  ops.push_back(Transform("solve", kLapackTypes, {}, SolvedShape, solve, SolveGradient));
  ops.back().inputs = {{"x1", "T"}, {"x2", "T"}};
  ops.push_back(Factorization("slogdet", {{"sign", "T"}, RealArg("logabsdet")}, DeterminantShapes,
                              kernels::LogDeterminant, DeterminantGradient));
  ops.push_back(Factorization("cholesky", {{"out", "T"}}, CholeskyShape, kernels::Cholesky,
                              CholeskyGradient));
  ops.push_back(Factorization("qr", {{"q", "T"}, {"r", "T"}}, QrShapes, kernels::Qr, QrGradient));
  ops.back().attrs.push_back({"complete", AX_ATTR_BOOL, false});
  ops.push_back(Factorization("svd", {{"u", "T"}, RealArg("s"), {"vh", "T"}}, SvdShapes,
                              kernels::Svd, SvdGradient));
  ops.push_back(Factorization("eigh", {RealArg("values"), {"vectors", "T"}}, EigenShapes,
                              kernels::Eigh, EighGradient));
  ops.push_back(Factorization("eig", {{"values", "T"}, {"vectors", "T"}}, EigenShapes, kernels::Eig,
                              EigGradient, {DType::kComplex128}));
}

}  // namespace axletree
