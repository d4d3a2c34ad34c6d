#include "runtime/kernels/comparison.h"

#include "runtime/kernels/copy.h"
#include "runtime/kernels/loops.h"

namespace axletree::kernels {
namespace {

// `x` with an element for each of `out`, or with only one.
Array Flat(const Array& x, const Array& out) {
  if (x.size() == out.size() || x.size() == 1) return x;
  Array repeated(x.dtype(), out.shape());
  CopyBroadcast(x.data<void>(), x.shape(), repeated);
  return repeated;
}

template <class T>
void Select(const Array& condition, const Array& x, const Array& y, Array& out) {
  T* result = out.Allocate<T>();
  ParallelFor(out.size(), 2, [&](int64_t begin, int64_t end) {
    const Bool* chooses = condition.data<Bool>();
    const int64_t step = condition.size() > 1;
    // Indexed rather than branched on, since masks are often random.
    const T* sources[] = {y.data<T>(), x.data<T>()};
    const int64_t steps[] = {y.size() > 1, x.size() > 1};
    for (int64_t i = begin; i < end; ++i) {
      const bool side(chooses[i * step]);
      result[i] = sources[side][i * steps[side]];
    }
  });
}

}  // namespace

void Equal(const Array& x, const Array& y, Array& out) {
  VisitAny(x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a == b); }); });
}

void NotEqual(const Array& x, const Array& y, Array& out) {
  VisitAny(x.dtype(), [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a != b); }); });
}

void Less(const Array& x, const Array& y, Array& out) {
  VisitNumeric(x.dtype(),
               [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a < b); }); });
}

void LessEqual(const Array& x, const Array& y, Array& out) {
  VisitNumeric(x.dtype(),
               [&]<class T> { Zip<T>(x, y, out, [](T a, T b) { return Bool(a <= b); }); });
}

void LogicalAnd(const Array& x, const Array& y, Array& out) {
  Zip<Bool>(x, y, out, [](Bool a, Bool b) { return Bool(+bool{a} & +bool{b}); });
}

void LogicalOr(const Array& x, const Array& y, Array& out) {
  Zip<Bool>(x, y, out, [](Bool a, Bool b) { return Bool(+bool{a} | +bool{b}); });
}

void LogicalNot(const Array& x, Array& out) {
  Map<Bool>(x, out, [](Bool a) { return Bool(!a); });
}

void Where(const Array& condition, const Array& x, const Array& y, Array& out) {
  const Array flat[] = {Flat(condition, out), Flat(x, out), Flat(y, out)};
  VisitAny(x.dtype(), [&]<class T> { Select<T>(flat[0], flat[1], flat[2], out); });
}

}  // namespace axletree::kernels
