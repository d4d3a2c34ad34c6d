#include <nanobind/stl/optional.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/bindings/dlpack.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

[[noreturn]] void Refuse(const char* format, auto... values) {
  PyErr_Format(PyExc_BufferError, format, values...);
  throw nb::python_error();
}

DType ElementTypeOf(DLDataType dtype) {
  for (const ElementType& type : ElementTypes()) {
    const auto [code, bits, lanes] = DlpackType(type);
    if (type.dtype != AX_RESOURCE && dtype.code == code && dtype.bits == bits &&
        dtype.lanes == lanes) {
      return DType{type.dtype};
    }
  }
  Refuse("from_dlpack: no element type has DLPack code %d, %d bits and %d lane(s)", dtype.code,
         dtype.bits, dtype.lanes);
}

// A producer's tensor, in the terms of the C interface.
struct Foreign {
  DType dtype;
  std::span<const int64_t> shape;
  const std::byte* data;
  std::vector<int64_t> byte_strides;  // Empty if the producer gave none, which means dense.
};

Foreign Read(const DLTensor& tensor) {
  if (tensor.device.device_type != kDLCPU) {
    Refuse("from_dlpack: DLPack device type %d is not the CPU", tensor.device.device_type);
  }
  if (tensor.ndim < 0 || tensor.ndim > AX_MAX_RANK || (tensor.ndim > 0 && !tensor.shape)) {
    Refuse("from_dlpack: cannot read a shape of rank %d", tensor.ndim);
  }
  const auto* data = static_cast<const std::byte*>(tensor.data);
  Foreign foreign = {ElementTypeOf(tensor.dtype),
                     {tensor.shape, static_cast<size_t>(tensor.ndim)},
                     data == nullptr ? nullptr : data + tensor.byte_offset,
                     {}};
  // Unsigned, since an axis of length 1 may have any stride at all.
  const uint64_t size = Describe(foreign.dtype).size;
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    foreign.byte_strides.push_back(tensor.strides[axis] * size);
  }
  return foreign;
}

bool CanShare(const Foreign& foreign) {
  if (std::ranges::count(foreign.shape, 0) > 0) return true;
  uint64_t dense_stride = Describe(foreign.dtype).size;
  const uint64_t alignment =
      dense_stride / (Describe(foreign.dtype).kind == AX_KIND_COMPLEX ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(foreign.data) % alignment != 0) return false;
  for (size_t axis = foreign.byte_strides.size(); axis-- > 0;) {
    const int64_t length = foreign.shape[axis];
    if (length != 1 && std::cmp_not_equal(foreign.byte_strides[axis], dense_stride)) return false;
    dense_stride *= length;
  }
  return true;
}

// Arrays passed back and forth own each other in a chain. Deleters that become due while one runs
// are put off until it returns, so that a long chain cannot overflow the stack.
template <class Managed>
void CallDeleter(void* managed) noexcept {
  thread_local std::vector<void*>* put_off = nullptr;
  if (put_off != nullptr) return put_off->push_back(managed);
  std::vector<void*> due = {managed};
  put_off = &due;
  while (!due.empty()) {
    auto* next = static_cast<Managed*>(due.back());
    due.pop_back();
    if (next->deleter != nullptr) next->deleter(next);
  }
  put_off = nullptr;
}

template <class Managed>
Handle Consume(nb::handle capsule, Managed* managed, std::optional<bool> copy) {
  const Foreign foreign = Read(managed->dl_tensor);
  const bool shares = copy != true && CanShare(foreign);
  if (copy == false && !shares) {
    Raise(AX_INVALID_ARGUMENT, "copy=False, but the array is not dense, row-major and aligned");
  }
  PyCapsule_SetName(capsule.ptr(), CapsuleNames<Managed>::kUsed);
  if (!shares) {
    const std::unique_ptr<void, ax_release_fn> owned(managed, CallDeleter<Managed>);
    const int64_t* strides = foreign.byte_strides.empty() ? nullptr : foreign.byte_strides.data();
    return Handle::Copy(foreign.dtype, foreign.shape, foreign.data, strides);
  }
  ax_tensor* tensor = nullptr;
  Check(ax_tensor_wrap(static_cast<ax_dtype>(foreign.dtype), foreign.shape.data(),
                       foreign.shape.size(), foreign.data, CallDeleter<Managed>, managed, &tensor));
  return Handle(tensor);
}

Handle FromCapsule(nb::handle capsule, std::optional<bool> copy) {
  if (auto* legacy = Peek<DLManagedTensor>(capsule.ptr())) return Consume(capsule, legacy, copy);
  auto* managed = Peek<DLManagedTensorVersioned>(capsule.ptr());
  if (managed == nullptr) Refuse("from_dlpack: %R is not an unused DLPack capsule", capsule.ptr());
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    Refuse("from_dlpack: DLPack version %u is not supported", managed->version.major);
  }
  return Consume(capsule, managed, copy);
}

}  // namespace

void BindDlpackImport(nb::module_& module) {
  module.def("from_capsule", FromCapsule, nb::arg().none(), nb::arg().none());
}

}  // namespace axletree::bindings
