#include "runtime/bindings/handle.h"

#include <algorithm>

#include "axletree/custom_device.h"
#include "runtime/bindings/gil.h"

namespace axletree::bindings {
namespace {

// The members of Python's two enums, in the order of the table. They are never released.
std::vector<nb::handle> type_objects;

Handle FromBytes(DType dtype, const nb::tuple& lengths, nb::handle data) {
  Py_buffer view;
  if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const Owned<Py_buffer, PyBuffer_Release> held(&view);
  const std::vector<int64_t> shape = ToInts(lengths);
  double size = Describe(dtype).size;  // Exact for any real size, and cannot overflow.
  for (int64_t length : shape) size *= length;
  if (size != view.len) Raise(AX_INVALID_ARGUMENT, "the bytes do not match the shape");
  return Handle::Copy(dtype, shape, view.buf);
}

nb::tuple DescribeType(DType dtype) {
  const ElementType& type = Describe(dtype);
  return nb::make_tuple(type.kind, type.size, type.digits);
}

nb::object MergeShapes(nb::handle first, nb::handle second) {
  int64_t room[AX_MAX_RANK];
  const PartialShape a(first), b(second);
  return ShapeObject(Get<ax_partial_shape>(ax_partial_shape_merge, a, b, room));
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

int64_t RankOf(const Handle& handle) {
  return Get<ax_partial_shape>(ax_tensor_partial_shape, handle.Await()).rank;
}

const char* DeviceOf(const Handle& handle) {
  return Get<const char*>(ax_tensor_device, handle.Await());
}

bool IsTraced(const Handle& handle) {
  return ax_tensor_is_ready(handle.get()) && *DeviceOf(handle) == '\0';
}

}  // namespace

nb::object TypeObject(ax_dtype dtype) { return nb::borrow(type_objects[dtype - 1]); }

ax_dtype TypeCode(nb::handle type) {
  for (size_t i = 0; i < type_objects.size(); ++i) {
    if (type_objects[i].is(type)) return i + 1;
  }
  throw nb::cast_error();
}

std::span<const ElementType> ElementTypes() {
  static const auto& table = *[] {
    auto* rows = new std::vector<ElementType>;
    for (ElementType row = {1, nullptr, 0, 0, 0};; ++row.dtype) {
      ax_status* end = ax_dtype_describe(row.dtype, &row.name, &row.kind, &row.size, &row.digits);
      if (end != nullptr) return ax_status_delete(end), rows;
      rows->push_back(row);
    }
  }();
  return table;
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
  // Attributes nearly always come as tuples, which can be read without an iterator.
  const nb::tuple members(ints);
  values.reserve(members.size());
  for (nb::handle value : members) values.push_back(nb::cast<int64_t>(value));
  return values;
}

PartialShape::PartialShape(nb::handle shape) : has_rank_(!shape.is_none()) {
  if (!has_rank_) return;
  for (nb::handle length : shape) {
    lengths_.push_back(length.is_none() ? -1 : nb::cast<int64_t>(length));
  }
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
  nb::enum_<ResourceType> resources(module, "ResourceType");
  for (const ElementType& type : ElementTypes()) {
    const bool is_resource = type.dtype == AX_RESOURCE;
    if (is_resource) resources.value(type.name, ResourceType{type.dtype});
    if (!is_resource) dtypes.value(type.name, DType{type.dtype});
    type_objects.push_back(
        nb::getattr(is_resource ? nb::handle(resources) : dtypes, type.name).release());
  }
  module.def("describe", DescribeType)
      .def("merge_shapes", MergeShapes, nb::arg().none(), nb::arg().none());

  nb::class_<Handle>(module, "Handle", nb::is_final(), nb::pooled())
      .def_static("from_bytes", FromBytes)
      .def("to_bytes", ToBytes)
      .def("some_bytes", SomeBytes)
      .def_prop_ro("is_on_host",
                   [](const Handle& self) { return ax_tensor_is_on_host(self.Await()); })
      .def_prop_ro("dtype", TypeOf)
      .def_prop_ro("shape", ShapeOf)
      .def_prop_ro("rank", RankOf)
      .def_prop_ro("device", DeviceOf)
      .def_prop_ro("is_traced", IsTraced);
}

}  // namespace axletree::bindings
