#include "runtime/base/dtype.h"

#include <iterator>

namespace axletree {
namespace {

// The first type of that kind and size, or else `otherwise`.
DType Find(ax_dtype_kind kind, size_t size, DType otherwise) {
  for (const TypeInfo& info : kTypeInfos) {
    if (info.kind == kind && info.size == size) return info.dtype;
  }
  return otherwise;
}

}  // namespace

DType RealOf(DType dtype) {
  return kComplexTypes.contains(dtype) ? Find(AX_KIND_FLOAT, ElementSize(dtype) / 2, dtype) : dtype;
}

DType ComplexOf(DType dtype) {
  return kFloatTypes.contains(dtype) ? Find(AX_KIND_COMPLEX, ElementSize(dtype) * 2, dtype) : dtype;
}

DType UnsignedOf(DType dtype) {
  return kIntegerTypes.contains(dtype) ? Find(AX_KIND_UNSIGNED, ElementSize(dtype), dtype) : dtype;
}

DType ParseDType(int64_t number) {
  if (number < 1 || number > std::ssize(kTypeInfos)) {
    throw InvalidArgument(number, " is not an element type");
  }
  return static_cast<DType>(number);
}

std::string ToString(DType dtype) { return InfoOf(dtype).name; }

std::string ToString(DTypeSet dtypes) {
  std::string text;
  for (const TypeInfo& info : kTypeInfos) {
    if (dtypes.contains(info.dtype)) text += Concat(text.empty() ? "" : ", ", info.name);
  }
  return text;
}

void ThrowNoKernel(DType dtype) { throw Error(AX_INTERNAL, Concat("no kernel for ", dtype)); }

}  // namespace axletree
