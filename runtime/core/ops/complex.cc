// Ops that make, take apart or transform complex numbers.

#include "runtime/core/ops/declare.h"
#include "runtime/kernels/cast.h"
#include "runtime/kernels/fourier.h"

namespace axletree {
namespace {

Values ImagGradient(const Backward& op) { return {Apply("complex", {op.g().Scalar(0), op.g()})}; }

Values ComplexGradient(const Backward& op) {
  return {SumLike(Cast(op.g(), op.x().dtype()), op.x()), SumLike(Apply("imag", {op.g()}), op.y())};
}

void Fourier(const Call& call, Outputs out) {
  kernels::Fourier(call.input(0), AxisOf(call), call.attrs.Get<bool>("inverse"), out[0]);
}

Values FourierGradient(const Backward& op) {
  return {Apply("fft", {op.g()}, {op.attr("axis"), {"inverse", !op.attrs.Get<bool>("inverse")}})};
}

}  // namespace

void AddComplexOps(OpDefs& ops) {
  ops.push_back(Unary("conj", kComplexTypes, kernels::Conj,
                      [](const Backward& op) -> Values { return {Conj(op.g())}; }));
  ops.push_back(Unary("imag", kComplexTypes, kernels::Imag, ImagGradient));
  ops.back().outputs = {RealArg("out")};
  ops.push_back(Binary("complex", kFloatTypes - kHalfTypes, kernels::MakeComplex, ComplexGradient));
  ops.back().outputs.front().derive_type = ComplexOf;
  ops.push_back(Transform("fft", kComplexTypes,
                          {{"axis", AX_ATTR_INT}, {"inverse", AX_ATTR_BOOL, false}}, ShapeWithAxis,
                          Fourier, FourierGradient));
}

}  // namespace axletree
