#include "runtime/bindings/handle.h"

#include <dlpack/dlpack.h>

#include <algorithm>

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

nb::tuple ShapeTuple(const Handle& handle) {
  nb::list lengths;
  for (int64_t length : handle.shape()) lengths.append(length);
  return nb::tuple(lengths);
}

}  // namespace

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
  ax_dtype dtype = 0;
  Check(ax_tensor_dtype(get(), &dtype));
  return DType{dtype};
}

std::span<const int64_t> Handle::shape() const {
  const int64_t* lengths = nullptr;
  size_t rank = 0;
  Check(ax_tensor_shape(get(), &lengths, &rank));
  return {lengths, rank};
}

std::span<const std::byte> Handle::bytes() const {
  const void* data = nullptr;
  size_t size = 0;
  Check(ax_tensor_data(get(), &data, &size));
  return {static_cast<const std::byte*>(data), size};
}

std::vector<int64_t> ToInts(nb::handle ints) {
  std::vector<int64_t> values;
  for (nb::handle value : ints) values.push_back(nb::cast<int64_t>(value));
  return values;
}

void BindHandle(nb::module_& module) {
  module.attr("MAX_RANK") = AX_MAX_RANK;

  nb::enum_<DType> dtypes(module, "DType", "The type of a tensor's elements.");
  for (const ElementType& type : kElementTypes) dtypes.value(type.name, DType{type.dtype});

  nb::class_<Handle>(module, "Handle", nb::is_final())
      .def_static("from_bytes", FromBytes)
      .def("to_bytes", ToBytes)
      .def_prop_ro("dtype", &Handle::dtype)
      .def_prop_ro("shape", ShapeTuple);
}

}  // namespace axletree::bindings
