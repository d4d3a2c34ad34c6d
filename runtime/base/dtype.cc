#include "runtime/base/dtype.h"

#include <iterator>

namespace axletree {
namespace {

// In the order of their numbers, which start at 1.
constexpr const char* kNames[] = {"float32", "float64", "int32", "int64", "bool", "resource"};

}  // namespace

DType ParseDType(int64_t number) {
  if (number < 1 || number > std::ssize(kNames)) {
    throw InvalidArgument(number, " is not an element type");
  }
  return static_cast<DType>(number);
}

size_t ElementSize(DType dtype) {
  if (dtype == DType::kResource) return 1;
  size_t size = 0;
  VisitAny(dtype, [&]<class T> { size = sizeof(T); });
  return size;
}

std::string ToString(DType dtype) { return kNames[static_cast<int>(dtype) - 1]; }

std::string ToString(DTypeSet dtypes) {
  std::string text;
  for (int number = 1; number <= std::ssize(kNames); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (dtypes.contains(dtype)) text += Concat(text.empty() ? "" : ", ", dtype);
  }
  return text;
}

}  // namespace axletree
