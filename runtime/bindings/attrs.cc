#include "runtime/bindings/attrs.h"

#include <nanobind/stl/string.h>

#include <string>
#include <vector>

#include "axletree/attrs.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

struct Symbol {
  std::string name;
};

ax_status* Set(ax_op* op, const char* name, nb::handle value, Workload& workload) {
  switch (Get<ax_attr_kind>(ax_op_attr_kind, op, name)) {
    case AX_ATTR_BOOL:
      return ax_op_set_attr_bool(op, name, nb::cast<bool>(value));
    case AX_ATTR_INT:
      return ax_op_set_attr_int(op, name, nb::cast<int64_t>(value));
    case AX_ATTR_FLOAT:
      return ax_op_set_attr_float(op, name, nb::cast<double>(value));
    case AX_ATTR_STRING:
      return ax_op_set_attr_string(op, name, Chars(value));
    case AX_ATTR_TYPE:
      return ax_op_set_attr_type(op, name, TypeCode(value));
    case AX_ATTR_SHAPE:
      return ax_op_set_attr_shape(op, name, PartialShape(value));
    case AX_ATTR_TENSOR:
      return ax_op_set_attr_tensor(op, name, nb::cast<const Handle&>(value).Await());
    case AX_ATTR_INT_LIST: {
      const std::vector<int64_t> ints = ToInts(value);
      if (std::string_view(name) == "shape") workload.Include(ints);
      return ax_op_set_attr_int_list(op, name, ints.data(), ints.size());
    }
    case AX_ATTR_TYPE_LIST: {
      std::vector<ax_dtype> types;
      for (nb::handle type : value) types.push_back(TypeCode(type));
      return ax_op_set_attr_type_list(op, name, types.data(), types.size());
    }
    default: {
      std::vector<PartialShape> shapes;
      for (nb::handle shape : value) shapes.emplace_back(shape);
      const std::vector<ax_partial_shape> views(shapes.begin(), shapes.end());
      return ax_op_set_attr_shape_list(op, name, views.data(), views.size());
    }
  }
}

nb::tuple Tuple(const auto& values, auto convert) {
  nb::list objects;
  for (const auto& value : values) objects.append(convert(value));
  return nb::tuple(objects);
}

template <class T>
std::span<const T> GetList(auto function, const ax_op* op, const char* name) {
  const T* values = nullptr;
  const auto count = Get<size_t>(function, op, name, &values);
  return {values, count};
}

nb::object Value(const ax_op* op, const char* name, ax_attr_kind kind) {
  switch (kind) {
    case AX_ATTR_BOOL:
      return nb::cast(Get<bool>(ax_op_get_attr_bool, op, name));
    case AX_ATTR_INT:
      return nb::cast(Get<int64_t>(ax_op_get_attr_int, op, name));
    case AX_ATTR_FLOAT:
      return nb::cast(Get<double>(ax_op_get_attr_float, op, name));
    case AX_ATTR_STRING:
      return Text(Get<const char*>(ax_op_get_attr_string, op, name));
    case AX_ATTR_TYPE:
      return TypeObject(Get<ax_dtype>(ax_op_get_attr_type, op, name));
    case AX_ATTR_SHAPE:
      return ShapeObject(Get<ax_partial_shape>(ax_op_get_attr_shape, op, name));
    case AX_ATTR_TENSOR:
      return nb::cast(Handle(Get<ax_tensor*>(ax_op_get_attr_tensor, op, name)));
    case AX_ATTR_SYMBOL:
      return nb::cast(Symbol{Get<const char*>(ax_op_get_attr_symbol, op, name)});
    case AX_ATTR_INT_LIST:
      return Tuple(GetList<int64_t>(ax_op_get_attr_int_list, op, name), std::identity());
    case AX_ATTR_TYPE_LIST:
      return Tuple(GetList<ax_dtype>(ax_op_get_attr_type_list, op, name), TypeObject);
    default: {
      std::vector<ax_partial_shape> shapes(
          Get<size_t>(ax_op_get_attr_shape_list, op, name, nullptr, 0));
      Get<size_t>(ax_op_get_attr_shape_list, op, name, shapes.data(), shapes.size());
      return Tuple(shapes, ShapeObject);
    }
  }
}

}  // namespace

void SetAttrs(ax_op* op, const nb::tuple& attrs, Workload& workload) {
  for (nb::handle attr : attrs) {
    const nb::handle name = PyTuple_GetItem(attr.ptr(), 0), value = PyTuple_GetItem(attr.ptr(), 1);
    if (!value) throw nb::python_error();
    try {
      Check(nb::isinstance<Symbol>(value)
                ? ax_op_set_attr_symbol(op, Chars(name), nb::cast<Symbol&>(value).name.c_str())
                : Set(op, Chars(name), value, workload));
    } catch (const nb::cast_error&) {
      PyErr_Format(PyExc_TypeError, "%s: attribute %R cannot be %R",
                   Get<const char*>(ax_op_name, op), name.ptr(), value.ptr());
      throw nb::python_error();
    }
  }
}

nb::tuple GetAttrs(const ax_op* op) {
  nb::list attrs;
  for (size_t i = 0, count = Get<size_t>(ax_op_attr_count, op); i < count; ++i) {
    const char* name = nullptr;
    const auto kind = Get<ax_attr_kind>(ax_op_attr_at, op, i, &name);
    attrs.append(nb::make_tuple(Text(name), Value(op, name, kind)));
  }
  return nb::tuple(attrs);
}

void BindAttrs(nb::module_& module) {
  nb::class_<Symbol>(module, "Symbol", nb::is_final())
      .def("__init__", [](Symbol* self, nb::str name) { new (self) Symbol{Chars(name)}; })
      .def_prop_ro("name", [](const Symbol& self) { return Text(self.name); });
}

}  // namespace axletree::bindings
