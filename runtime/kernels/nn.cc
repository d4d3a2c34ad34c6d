#include "runtime/kernels/nn.h"

#include <vector>

#include "runtime/kernels/gather.h"
#include "runtime/kernels/parallel.h"
#include "runtime/kernels/vector_math.h"

namespace axletree::kernels {
namespace {

constexpr double kCostOfElement = 4;

// Calls `compute(row of x, row of out, length)`.
template <class T>
void MapRows(const Array& x, Array& out, auto compute) {
  T* result = out.Allocate<T>();
  if (x.size() == 0) return;
  const int64_t length = x.shape().back();
  ParallelFor(x.size() / length, length * kCostOfElement, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      compute(x.data<T>() + i * length, result + i * length, length);
    }
  });
}

}  // namespace

void Softmax(const Array& x, Array& out) {
  Visit<kFloatTypes>(x.dtype(), [&]<class T> { MapRows<T>(x, out, BestVectorMath<T>().softmax); });
}

void LogSoftmax(const Array& x, Array& out) {
  Visit<kFloatTypes>(x.dtype(),
                     [&]<class T> { MapRows<T>(x, out, BestVectorMath<T>().log_softmax); });
}

void LayerNorm(const Array& x, const Array& scale, const Array& bias, double epsilon, Array& out) {
  Visit<kFloatTypes>(x.dtype(), [&]<class T> {
    const auto normalise = BestVectorMath<T>().layer_norm;
    MapRows<T>(x, out, [&](const T* row, T* result, int64_t length) {
      normalise(row, scale.data<T>(), bias.data<T>(), epsilon, result, length);
    });
  });
}

void CrossEntropy(const Array& logits, const Array& labels, Array& out) {
  const int64_t classes = logits.shape().back();
  const std::vector<int64_t> chosen = CheckedLabels(labels, classes);
  Array logs(logits.dtype(), logits.shape());
  LogSoftmax(logits, logs);
  Visit<kFloatTypes>(logits.dtype(), [&]<class T> {
    T* result = out.Allocate<T>();
    for (int64_t i = 0; i < out.size(); ++i) result[i] = -logs.data<T>()[i * classes + chosen[i]];
  });
}

}  // namespace axletree::kernels
