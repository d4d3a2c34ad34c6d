// Element types, and the step from one known at run time to a C++ type.

#ifndef AXLETREE_BASE_DTYPE_H_
#define AXLETREE_BASE_DTYPE_H_

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <tuple>
#include <vector>

#include "axletree/tensor.h"
#include "runtime/base/error.h"
#include "runtime/base/halves.h"

namespace axletree {

// It holds any `ax_dtype`. Only those that code refers to have a name here.
enum class DType : ax_dtype {
  kFloat32 = AX_FLOAT32,
  kFloat64 = AX_FLOAT64,
  kInt64 = AX_INT64,
  kUint8 = AX_UINT8,
  kComplex64 = AX_COMPLEX64,
  kComplex128 = AX_COMPLEX128,
  kBool = AX_BOOL,
  kResource = AX_RESOURCE,
};

// Not `bool`: wrapped memory can hold any byte, and a `bool` that is neither 0 nor 1 is undefined.
struct Bool {
  Bool() = default;
  explicit Bool(bool value) : byte(value) {}
  explicit operator bool() const { return byte != 0; }
  bool operator==(Bool other) const { return (byte != 0) == (other.byte != 0); }

  uint8_t byte;
};

// See ax_dtype_describe.
struct TypeInfo {
  DType dtype;
  const char* name;
  ax_dtype_kind kind;
  size_t size;
  int digits;
};

template <class T>
struct TypeRow : TypeInfo {
  constexpr TypeRow(ax_dtype number, const char* name, ax_dtype_kind kind, int digits)
      : TypeInfo{DType{number}, name, kind, sizeof(T), digits} {}
};

// The one table of types, in the order of their numbers. The bindings and Python read it too.
inline constexpr std::tuple kTypeTable = {
    TypeRow<float>(AX_FLOAT32, "float32", AX_KIND_FLOAT, 24),
    TypeRow<double>(AX_FLOAT64, "float64", AX_KIND_FLOAT, 53),
    TypeRow<int32_t>(AX_INT32, "int32", AX_KIND_SIGNED, 31),
    TypeRow<int64_t>(AX_INT64, "int64", AX_KIND_SIGNED, 63),
    TypeRow<Bool>(AX_BOOL, "bool", AX_KIND_BOOL, 1),
    TypeRow<std::byte>(AX_RESOURCE, "resource", AX_KIND_RESOURCE, 0),
    TypeRow<int8_t>(AX_INT8, "int8", AX_KIND_SIGNED, 7),
    TypeRow<int16_t>(AX_INT16, "int16", AX_KIND_SIGNED, 15),
    TypeRow<uint8_t>(AX_UINT8, "uint8", AX_KIND_UNSIGNED, 8),
    TypeRow<uint16_t>(AX_UINT16, "uint16", AX_KIND_UNSIGNED, 16),
    TypeRow<uint32_t>(AX_UINT32, "uint32", AX_KIND_UNSIGNED, 32),
    TypeRow<uint64_t>(AX_UINT64, "uint64", AX_KIND_UNSIGNED, 64),
    TypeRow<Float16>(AX_FLOAT16, "float16", AX_KIND_FLOAT, 11),
    TypeRow<BFloat16>(AX_BFLOAT16, "bfloat16", AX_KIND_FLOAT, 8),
    TypeRow<std::complex<float>>(AX_COMPLEX64, "complex64", AX_KIND_COMPLEX, 24),
    TypeRow<std::complex<double>>(AX_COMPLEX128, "complex128", AX_KIND_COMPLEX, 53),
};

inline constexpr auto kTypeInfos = std::apply(
    [](auto... rows) { return std::array<TypeInfo, sizeof...(rows)>{rows...}; }, kTypeTable);

template <class T>
inline constexpr DType kDTypeOf = std::get<TypeRow<T>>(kTypeTable).dtype;

constexpr const TypeInfo& InfoOf(DType dtype) { return kTypeInfos[static_cast<int>(dtype) - 1]; }
constexpr size_t ElementSize(DType dtype) { return InfoOf(dtype).size; }

struct DTypeSet {
  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (DType member : members) bits |= uint64_t{1} << static_cast<int>(member);
  }

  // Those of a kind whose elements have at most `most_bytes`.
  static constexpr DTypeSet Of(ax_dtype_kind kind, size_t most_bytes = SIZE_MAX) {
    DTypeSet set = {};
    for (const TypeInfo& info : kTypeInfos) {
      if (info.kind == kind && info.size <= most_bytes) set = set | DTypeSet{info.dtype};
    }
    return set;
  }

  constexpr bool contains(DType dtype) const { return (bits >> static_cast<int>(dtype) & 1) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return other.bits |= bits, other; }
  constexpr DTypeSet operator-(DTypeSet other) const {
    return other.bits = bits & ~other.bits, other;
  }

  uint64_t bits = 0;
};

inline constexpr DTypeSet kBoolType = {DType::kBool};
inline constexpr DTypeSet kUnsignedTypes = DTypeSet::Of(AX_KIND_UNSIGNED);
inline constexpr DTypeSet kIntegerTypes = DTypeSet::Of(AX_KIND_SIGNED) | kUnsignedTypes;
inline constexpr DTypeSet kHalfTypes = DTypeSet::Of(AX_KIND_FLOAT, 2);
inline constexpr DTypeSet kFloatTypes = DTypeSet::Of(AX_KIND_FLOAT);
inline constexpr DTypeSet kComplexTypes = DTypeSet::Of(AX_KIND_COMPLEX);
inline constexpr DTypeSet kInexactTypes = kFloatTypes | kComplexTypes;  // These have gradients.
inline constexpr DTypeSet kRealTypes = kIntegerTypes | kFloatTypes;
inline constexpr DTypeSet kNumericTypes = kRealTypes | kComplexTypes;
inline constexpr DTypeSet kAllTypes = kNumericTypes | kBoolType;
inline constexpr DTypeSet kAllTypesAndResource = kAllTypes | DTypeSet{DType::kResource};

// The type of a complex number's parts, and the reverse. Other types stay as they are.
DType RealOf(DType dtype);
DType ComplexOf(DType dtype);

// The type that kernels compute in, which is float32 for the floats of 16 bits.
constexpr DType WidenedType(DType dtype) {
  return kHalfTypes.contains(dtype) ? DType::kFloat32 : dtype;
}

// The unsigned type of an integer's size. Other types stay as they are.
DType UnsignedOf(DType dtype);

// Checks a number that came from outside.
DType ParseDType(int64_t number);

std::vector<DType> ParseDTypes(const auto& numbers) {
  std::vector<DType> dtypes;
  for (int64_t number : numbers) dtypes.push_back(ParseDType(number));
  return dtypes;
}

std::string ToString(DType dtype);
std::string ToString(DTypeSet dtypes);

[[noreturn]] void ThrowNoKernel(DType dtype);

// Calls `visit.operator()<T>()` with the C++ type of `dtype`, which must be among `kTypes`.
template <DTypeSet kTypes>
void VisitStored(DType dtype, auto&& visit) {
  const auto try_row = [&]<class T>(const TypeRow<T>&) {
    if constexpr (kTypes.contains(kDTypeOf<T>)) {
      if (dtype == kDTypeOf<T>) return visit.template operator()<T>(), true;
    }
    return false;
  };
  const auto try_rows = [&](const auto&... rows) { return (try_row(rows) || ...); };
  if (!std::apply(try_rows, kTypeTable)) ThrowNoKernel(dtype);
}

// The same for a kernel that computes. Its op has already widened any floats of 16 bits.
template <DTypeSet kTypes>
void Visit(DType dtype, auto&& visit) {
  VisitStored<kTypes - kHalfTypes>(dtype, visit);
}

}  // namespace axletree

#endif  // AXLETREE_BASE_DTYPE_H_
