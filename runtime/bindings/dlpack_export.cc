#include <concepts>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/bindings/dlpack.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

// Holds no Python object, so a consumer may delete it on any thread, with or without the GIL.
template <class Managed>
struct Exported {
  Handle handle;
  std::vector<int64_t> strides;
  Managed managed = {};
};

std::vector<int64_t> DenseStrides(std::span<const int64_t> shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

DLTensor View(const Handle& handle, std::vector<int64_t>& strides) {
  return {
      .data = const_cast<std::byte*>(handle.bytes().data()),
      .device = {kDLCPU, 0},
      .ndim = static_cast<int32_t>(strides.size()),
      .dtype = DlpackType(Describe(handle.dtype())),
      .shape = const_cast<int64_t*>(handle.shape().data()),
      .strides = strides.data(),
      .byte_offset = 0,
  };
}

template <class Managed>
void DeleteIfUnconsumed(PyObject* capsule) {
  if (Managed* managed = Peek<Managed>(capsule)) managed->deleter(managed);
}

template <class Managed>
nb::object Export(const Handle& source, bool copy) {
  auto exported = std::make_unique<Exported<Managed>>(
      copy ? Handle::Copy(source.dtype(), source.shape(), source.bytes().data()) : source.Share(),
      DenseStrides(source.shape()));
  Managed& managed = exported->managed;
  managed.dl_tensor = View(exported->handle, exported->strides);
  managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->manager_ctx);
  };
  if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = copy ? DLPACK_FLAG_BITMASK_IS_COPIED : DLPACK_FLAG_BITMASK_READ_ONLY;
  }
  PyObject* capsule =
      PyCapsule_New(&managed, CapsuleNames<Managed>::kFresh, DeleteIfUnconsumed<Managed>);
  if (capsule == nullptr) throw nb::python_error();
  managed.manager_ctx = exported.release();
  return nb::steal(capsule);
}

}  // namespace

void BindDlpackExport(nb::module_& module) {
  module.attr("DLPACK_VERSION") = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
  module.def("to_capsule", Export<DLManagedTensorVersioned>);
  module.def("to_legacy_capsule", Export<DLManagedTensor>);
}

}  // namespace axletree::bindings
