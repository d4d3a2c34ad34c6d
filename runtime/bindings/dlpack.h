// Exchange with other array libraries, through the capsules of DLPack's Python specification.

#ifndef AXLETREE_BINDINGS_DLPACK_H_
#define AXLETREE_BINDINGS_DLPACK_H_

#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>

#include "runtime/bindings/handle.h"

namespace axletree::bindings {

inline DLDataType DlpackType(const ElementType& type) {
  constexpr uint8_t kByKind[] = {kDLOpaqueHandle, kDLBool, kDLInt, kDLUInt, kDLFloat, kDLComplex};
  const uint8_t code = type.dtype == AX_BFLOAT16 ? uint8_t{kDLBfloat} : kByKind[type.kind];
  return {code, static_cast<uint8_t>(8 * type.size), 1};
}

// A consumer renames the capsule, to say that calling the deleter is now its job.
template <class Managed>
struct CapsuleNames {
  static constexpr const char* kFresh = "dltensor";
  static constexpr const char* kUsed = "used_dltensor";
};

template <>
struct CapsuleNames<DLManagedTensorVersioned> {
  static constexpr const char* kFresh = "dltensor_versioned";
  static constexpr const char* kUsed = "used_dltensor_versioned";
};

// Null unless `capsule` holds a `Managed` that nobody has consumed.
template <class Managed>
Managed* Peek(PyObject* capsule) {
  const char* name = CapsuleNames<Managed>::kFresh;
  if (!PyCapsule_IsValid(capsule, name)) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
}

void BindDlpackExport(nanobind::module_& module);
void BindDlpackImport(nanobind::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_DLPACK_H_
