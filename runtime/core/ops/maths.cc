#include "runtime/kernels/maths.h"

#include <cmath>
#include <numbers>

#include "runtime/core/ops/declare.h"

namespace axletree {
namespace {

using Slope = Value (*)(const Value& x);

Value Of(const char* op, const Value& x) { return Apply(op, {x}); }
Value Square(const Value& x) { return x * x; }
Value Inverse(const Value& x) { return x.Scalar(1) / x; }

Value ExpSlope(const Value& x) { return Of("exp", x); }
Value Log1pSlope(const Value& x) { return Inverse(1 + x); }
Value Log2Slope(const Value& x) { return Inverse(std::numbers::ln2 * x); }
Value Log10Slope(const Value& x) { return Inverse(std::numbers::ln10 * x); }
Value SqrtSlope(const Value& x) { return Inverse(2 * Of("sqrt", x)); }
Value SinSlope(const Value& x) { return Of("cos", x); }
Value CosSlope(const Value& x) { return -Of("sin", x); }
Value TanSlope(const Value& x) { return 1 + Square(Of("tan", x)); }
Value AsinSlope(const Value& x) { return Inverse(Of("sqrt", 1 - Square(x))); }
Value AcosSlope(const Value& x) { return -AsinSlope(x); }
Value AtanSlope(const Value& x) { return Inverse(1 + Square(x)); }
Value SinhSlope(const Value& x) { return Of("cosh", x); }
Value CoshSlope(const Value& x) { return Of("sinh", x); }
Value TanhSlope(const Value& x) { return 1 - Square(Of("tanh", x)); }
Value ErfSlope(const Value& x) { return 2 * std::numbers::inv_sqrtpi * Of("exp", -Square(x)); }

Value SigmoidSlope(const Value& x) {
  const Value y = Of("sigmoid", x);
  return y * (1 - y);
}

Value GeluSlope(const Value& x) {
  const Value scaled = std::numbers::sqrt2 / 2 * x;
  return 0.5 * (1 + Of("erf", scaled) + scaled * ErfSlope(scaled));
}

template <Slope kSlope>
Values Chain(const Backward& op) {
  return {op.g() * kSlope(op.x())};
}

template <double (*kFunction)(double)>
void Scalar(const Array& x, Array& out) {
  kernels::MapScalar(kFunction, x, out);
}

struct Entry {
  const char* name;
  UnaryKernel kernel;
  GradientRule gradient = nullptr;
};

constexpr Entry kEntries[] = {
    {"exp", kernels::Exp, Chain<ExpSlope>},
    {"expm1", Scalar<::expm1>, Chain<ExpSlope>},
    {"log", kernels::Log, Chain<Inverse>},
    {"log1p", Scalar<::log1p>, Chain<Log1pSlope>},
    {"log2", Scalar<::log2>, Chain<Log2Slope>},
    {"log10", Scalar<::log10>, Chain<Log10Slope>},
    {"sqrt", kernels::Sqrt, Chain<SqrtSlope>},
    {"sin", Scalar<::sin>, Chain<SinSlope>},
    {"cos", Scalar<::cos>, Chain<CosSlope>},
    {"tan", Scalar<::tan>, Chain<TanSlope>},
    {"asin", Scalar<::asin>, Chain<AsinSlope>},
    {"acos", Scalar<::acos>, Chain<AcosSlope>},
    {"atan", Scalar<::atan>, Chain<AtanSlope>},
    {"sinh", Scalar<::sinh>, Chain<SinhSlope>},
    {"cosh", Scalar<::cosh>, Chain<CoshSlope>},
    {"tanh", kernels::Tanh, Chain<TanhSlope>},
    {"erf", kernels::Erf, Chain<ErfSlope>},
    {"sigmoid", kernels::Sigmoid, Chain<SigmoidSlope>},
    {"gelu", kernels::Gelu, Chain<GeluSlope>},
    {"floor", Scalar<::floor>},
    {"ceil", Scalar<::ceil>},
    {"trunc", Scalar<::trunc>},
    {"round", Scalar<::nearbyint>},
};

}  // namespace

void AddMathsOps(OpDefs& ops) {
  for (const auto& [name, kernel, gradient] : kEntries) {
    ops.push_back(Unary(name, kFloatTypes, kernel, gradient));
  }
}

}  // namespace axletree
