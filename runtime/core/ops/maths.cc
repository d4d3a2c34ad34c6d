#include "runtime/kernels/maths.h"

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
Value AsinSlope(const Value& x) { return Inverse(Of("sqrt", (1 - x) * (1 + x))); }
Value AcosSlope(const Value& x) { return -AsinSlope(x); }
Value AtanSlope(const Value& x) { return Inverse(1 + Square(x)); }
Value SinhSlope(const Value& x) { return Of("cosh", x); }
Value CoshSlope(const Value& x) { return Of("sinh", x); }
Value TanhSlope(const Value& x) { return 1 - Square(Of("tanh", x)); }
Value AcoshSlope(const Value& x) { return Inverse(Of("sqrt", -1 + x) * Of("sqrt", 1 + x)); }
Value AtanhSlope(const Value& x) { return Inverse((1 - x) * (1 + x)); }
Value ErfSlope(const Value& x) { return 2 * std::numbers::inv_sqrtpi * Of("exp", -Square(x)); }

// The square of a large number would overflow.
Value AsinhSlope(const Value& x) {
  if (kComplexTypes.contains(x.dtype())) return Inverse(Of("sqrt", 1 + Square(x)));
  return Inverse(Apply("hypot", {x, x.Scalar(1)}));
}

Value SigmoidSlope(const Value& x) { return Of("sigmoid", x) * Of("sigmoid", -x); }

Value GeluSlope(const Value& x) {
  const Value scaled = std::numbers::sqrt2 / 2 * x;
  return 0.5 * (1 + Of("erf", scaled) + scaled * ErfSlope(scaled));
}

template <Slope kSlope>
Values BySlope(const Backward& op) {
  return {Chain(op.g(), kSlope(op.x()))};
}

struct Entry {
  const char* name;
  kernels::RealFunction function;
  DTypeSet types;
  GradientRule gradient = nullptr;
};

using enum kernels::RealFunction;

constexpr Entry kEntries[] = {
    {"exp", kExp, kInexactTypes, BySlope<ExpSlope>},
    {"expm1", kExpm1, kInexactTypes, BySlope<ExpSlope>},
    {"log", kLog, kInexactTypes, BySlope<Inverse>},
    {"log1p", kLog1p, kInexactTypes, BySlope<Log1pSlope>},
    {"log2", kLog2, kInexactTypes, BySlope<Log2Slope>},
    {"log10", kLog10, kInexactTypes, BySlope<Log10Slope>},
    {"sqrt", kSqrt, kInexactTypes, BySlope<SqrtSlope>},
    {"sin", kSin, kInexactTypes, BySlope<SinSlope>},
    {"cos", kCos, kInexactTypes, BySlope<CosSlope>},
    {"tan", kTan, kInexactTypes, BySlope<TanSlope>},
    {"asin", kAsin, kInexactTypes, BySlope<AsinSlope>},
    {"acos", kAcos, kInexactTypes, BySlope<AcosSlope>},
    {"atan", kAtan, kInexactTypes, BySlope<AtanSlope>},
    {"sinh", kSinh, kInexactTypes, BySlope<SinhSlope>},
    {"cosh", kCosh, kInexactTypes, BySlope<CoshSlope>},
    {"tanh", kTanh, kInexactTypes, BySlope<TanhSlope>},
    {"asinh", kAsinh, kInexactTypes, BySlope<AsinhSlope>},
    {"acosh", kAcosh, kInexactTypes, BySlope<AcoshSlope>},
    {"atanh", kAtanh, kInexactTypes, BySlope<AtanhSlope>},
    {"erf", kErf, kFloatTypes, BySlope<ErfSlope>},
    {"sigmoid", kSigmoid, kFloatTypes, BySlope<SigmoidSlope>},
    {"gelu", kGelu, kFloatTypes, BySlope<GeluSlope>},
    {"floor", kFloor, kFloatTypes},
    {"ceil", kCeil, kFloatTypes},
    {"trunc", kTrunc, kFloatTypes},
    {"round", kRound, kInexactTypes},
};

}  // namespace

void AddMathsOps(OpDefs& ops) {
  for (const Entry& entry : kEntries) {
    const auto map = [&entry](const Call& call, Outputs out) {
      kernels::MapFunction(entry.function, call.input(0), out[0]);
    };
    ops.push_back(Transform(entry.name, entry.types, {}, ShapeOfFirst, map, entry.gradient));
  }
}

}  // namespace axletree
