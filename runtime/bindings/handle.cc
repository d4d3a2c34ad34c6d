#include "runtime/bindings/handle.h"

#include <dlpack/dlpack.h>

#include <algorithm>

#include "axletree/custom_device.h"
#include "runtime/bindings/gil.h"

namespace axletree::bindings {
namespace {

constexpr ElementType kElementTypes[] = {
    {AX_FLOAT32, "float32", kDLFloat, 4}, {AX_FLOAT64, "float64", kDLFloat, 8},
    {AX_INT32, "int32", kDLInt, 4},       {AX_INT64, "int64", kDLInt, 8},
    {AX_BOOL, "bool", kDLBool, 1},
};

Handle FromBytes(DType dtype, const nb::tuple& lengths, const nb::bytes& data) {
  const std::vector<int64_t> shape = ToInts(lengths);
  double size = Describe(dtype).size;  // Exact for any real size, and cannot overflow.
  for (int64_t length : shape) size *= length;
  if (size != data.size()) Raise(AX_INVALID_ARGUMENT, "the bytes do not match the shape");
  return Handle::Copy(dtype, shape, data.data());
}

nb::bytes ToBytes(const Handle& handle) {
  const std::span bytes = handle.bytes();
  return nb::bytes(bytes.data(), bytes.size());
}

nb::bytes SomeBytes(const Handle& handle, size_t start, size_t most) {
  const std::span bytes = handle.bytes();
  start = std::min(start, bytes.size());
  return nb::bytes(bytes.data() + start, std::min(most, bytes.size() - start));
}

nb::object TypeOf(const Handle& handle) {
  return TypeObject(Get<ax_dtype>(ax_tensor_dtype, handle.get()));
}

nb::object ShapeOf(const Handle& handle) {
  return ShapeObject(Get<ax_partial_shape>(ax_tensor_partial_shape, handle.Await()));
}

const char* DeviceOf(const Handle& handle) {
  return Get<const char*>(ax_tensor_device, handle.Await());
}

bool IsTraced(const Handle& handle) {
  return ax_tensor_is_ready(handle.get()) && *DeviceOf(handle) == '\0';
}

}  // namespace

nb::object TypeObject(ax_dtype dtype) {
  return dtype == AX_RESOURCE ? nb::cast(ResourceType{dtype}) : nb::cast(DType{dtype});
}

ax_dtype TypeCode(nb::handle type) {
  if (nb::isinstance<ResourceType>(type)) return AX_RESOURCE;
  return static_cast<ax_dtype>(nb::cast<DType>(type, /*convert=*/false));
}

std::span<const ElementType> ElementTypes() { return kElementTypes; }

const ElementType& Describe(DType dtype) {
  return *std::ranges::find(kElementTypes, static_cast<ax_dtype>(dtype), &ElementType::dtype);
}

Handle Handle::Copy(DType dtype, std::span<const int64_t> shape, const void* data,
                    const int64_t* byte_strides) {
  Workload workload;
  workload.Include(shape);
  ax_tensor* tensor = nullptr;
  Check(WithoutGil(workload, [&] {
    return ax_tensor_new(static_cast<ax_dtype>(dtype), shape.data(), shape.size(), data,
                         byte_strides, &tensor);
  }));
  return Handle(tensor);
}

DType Handle::dtype() const {
  const auto dtype = Get<ax_dtype>(ax_tensor_dtype, get());
  if (dtype == AX_RESOURCE) Raise(AX_INVALID_ARGUMENT, "a resource has no data");
  return DType{dtype};
}

ax_tensor* Handle::Await() const {
  if (!ax_tensor_is_ready(get())) {
    const char* device = nullptr;
    Check(WithoutGil([&] { return ax_tensor_device(get(), &device); }));
  }
  return get();
}

std::span<const int64_t> Handle::shape() const {
  const int64_t* lengths = nullptr;
  size_t rank = 0;
  Check(ax_tensor_shape(Await(), &lengths, &rank));
  return {lengths, rank};
}

std::span<const std::byte> Handle::bytes() const {
  const void* data = nullptr;
  size_t size = 0;
  const Workload workload = ax_tensor_is_on_host(get()) ? Workload() : Workload::Unbounded();
  Check(WithoutGil(workload, [&] { return ax_tensor_data(get(), &data, &size); }));
  return {static_cast<const std::byte*>(data), size};
}

std::vector<int64_t> ToInts(nb::handle ints) {
  std::vector<int64_t> values;
  for (nb::handle value : ints) values.push_back(nb::cast<int64_t>(value));
  return values;
}

nb::object ShapeObject(ax_partial_shape shape) {
  if (shape.rank < 0) return nb::none();
  nb::list lengths;
  for (int64_t length : std::span(shape.lengths, shape.rank)) {
    lengths.append(length < 0 ? nb::none() : nb::cast(length));
  }
  return nb::tuple(lengths);
}

std::vector<ax_tensor*> ToTensors(nb::handle handles) {
  std::vector<ax_tensor*> tensors;
  for (nb::handle handle : handles) tensors.push_back(nb::cast<const Handle&>(handle).get());
  return tensors;
}

nb::list ToHandles(std::span<ax_tensor* const> tensors) {
  std::vector<Handle> owned(tensors.begin(), tensors.end());
  nb::list handles;
  for (Handle& handle : owned) handles.append(std::move(handle));
  return handles;
}

void BindHandle(nb::module_& module) {
  module.attr("MAX_RANK") = AX_MAX_RANK;

  nb::enum_<DType> dtypes(module, "DType", "The type of a tensor's elements.");
  for (const ElementType& type : kElementTypes) dtypes.value(type.name, DType{type.dtype});
  nb::enum_<ResourceType>(module, "ResourceType").value("resource", ResourceType{AX_RESOURCE});

  nb::class_<Handle>(module, "Handle", nb::is_final())
      .def_static("from_bytes", FromBytes)
      .def("to_bytes", ToBytes)
      .def("some_bytes", SomeBytes)
      .def_prop_ro("is_on_host",
                   [](const Handle& self) { return ax_tensor_is_on_host(self.Await()); })
      .def_prop_ro("dtype", TypeOf)
      .def_prop_ro("shape", ShapeOf)
      .def_prop_ro("device", DeviceOf)
      .def_prop_ro("is_traced", IsTraced);
}

}  // namespace axletree::bindings
