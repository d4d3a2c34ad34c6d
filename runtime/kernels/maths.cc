#include "runtime/kernels/maths.h"

#include <cmath>

#include "runtime/kernels/loops.h"
#include "runtime/kernels/vector_math.h"

namespace axletree::kernels {
namespace {

constexpr double kVectorCost = 4;
constexpr double kScalarCost = 40;

// `choose` picks a loop from a VectorMath of either type.
void MapVectors(const Array& x, Array& out, auto choose) {
  VisitFloat(x.dtype(), [&]<class T> {
    const auto loop = choose(BestVectorMath<T>());
    T* result = out.Allocate<T>();
    ParallelFor(x.size(), kVectorCost, [&](int64_t begin, int64_t end) {
      loop(x.data<T>() + begin, result + begin, end - begin);
    });
  });
}

}  // namespace

void Exp(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.exp; });
}

void Log(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.log; });
}

void Sqrt(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.sqrt; });
}

void Tanh(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.tanh; });
}

void Erf(const Array& x, Array& out) {
  // For doubles, xsimd's is off by some 30 units in the last place.
  if (x.dtype() == DType::kFloat64) return MapScalar(std::erf, x, out);
  MapVectors(x, out, [](const auto& loops) { return loops.erf; });
}

void Sigmoid(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.sigmoid; });
}

void Gelu(const Array& x, Array& out) {
  MapVectors(x, out, [](const auto& loops) { return loops.gelu; });
}

void MapScalar(double (*function)(double), const Array& x, Array& out) {
  VisitFloat(x.dtype(), [&]<class T> {
    Map<T>(x, out, [function](T a) { return static_cast<T>(function(a)); }, kScalarCost);
  });
}

}  // namespace axletree::kernels
