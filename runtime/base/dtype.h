// Element types, and the step from one known at run time to a C++ type.

#ifndef AXLETREE_BASE_DTYPE_H_
#define AXLETREE_BASE_DTYPE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "axletree/tensor.h"
#include "runtime/base/error.h"

namespace axletree {

enum class DType : ax_dtype {
  kFloat32 = AX_FLOAT32,
  kFloat64 = AX_FLOAT64,
  kInt32 = AX_INT32,
  kInt64 = AX_INT64,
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

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (DType member : members) bits_ |= Bit(member);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & Bit(dtype)) != 0; }

 private:
  static constexpr uint64_t Bit(DType dtype) { return uint64_t{1} << static_cast<int>(dtype); }

  uint64_t bits_ = 0;
};

inline constexpr DTypeSet kFloatTypes = {DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kIntegerTypes = {DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kNumericTypes = {DType::kFloat32, DType::kFloat64, DType::kInt32,
                                           DType::kInt64};
inline constexpr DTypeSet kAllTypes = {DType::kFloat32, DType::kFloat64, DType::kInt32,
                                       DType::kInt64, DType::kBool};

inline constexpr DTypeSet kAllTypesAndResource = {
    DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64, DType::kBool, DType::kResource};

// Checks a number that came from outside.
DType ParseDType(int64_t number);

std::vector<DType> ParseDTypes(const auto& numbers) {
  std::vector<DType> dtypes;
  for (int64_t number : numbers) dtypes.push_back(ParseDType(number));
  return dtypes;
}

size_t ElementSize(DType dtype);

std::string ToString(DType dtype);
std::string ToString(DTypeSet dtypes);

// Each of these calls `visit.operator()<T>()` with the C++ type of `dtype`.
void VisitFloat(DType dtype, auto&& visit) {
  if (dtype == DType::kFloat32) return visit.template operator()<float>();
  if (dtype == DType::kFloat64) return visit.template operator()<double>();
  throw Error(AX_INTERNAL, Concat("no kernel for ", dtype));
}

void VisitNumeric(DType dtype, auto&& visit) {
  if (dtype == DType::kInt32) return visit.template operator()<int32_t>();
  if (dtype == DType::kInt64) return visit.template operator()<int64_t>();
  VisitFloat(dtype, visit);
}

void VisitAny(DType dtype, auto&& visit) {
  if (dtype == DType::kBool) return visit.template operator()<Bool>();
  VisitNumeric(dtype, visit);
}

}  // namespace axletree

#endif  // AXLETREE_BASE_DTYPE_H_
