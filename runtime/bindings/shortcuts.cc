#include "runtime/bindings/shortcuts.h"

#include <structmember.h>

#include <cstdint>
#include <numeric>
#include <string_view>

#include "runtime/bindings/op.h"

namespace axletree::bindings {
namespace {

template <class... Arguments>
nb::object CallPython(nb::handle function, Arguments... arguments) {
  PyObject* result = nullptr;
  ParkingAtExit(
      [&] { result = PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// One of the __slots__ of a class. This reaches it without a search for its name.
class Slot {
 public:
  Slot(nb::handle type, std::string_view name)
      : member_(static_cast<PyMemberDef*>(
            PyType_GetSlot(reinterpret_cast<PyTypeObject*>(type.ptr()), Py_tp_members))) {
    while (member_ != nullptr && member_->name != nullptr && member_->name != name) ++member_;
    if (member_ == nullptr || member_->name == nullptr) throw nb::type_error("a slot is missing");
  }

  nb::object Of(nb::handle object) const {
    PyObject* value = PyMember_GetOne(reinterpret_cast<const char*>(object.ptr()), member_);
    if (value == nullptr) throw nb::python_error();
    return nb::steal(value);
  }

  // The object must be new, so that the slot is empty and no other thread can see it.
  void Fill(nb::handle object, nb::object value) const {
    char* const address = reinterpret_cast<char*>(object.ptr()) + member_->offset;
    *reinterpret_cast<PyObject**>(address) = value.release().ptr();
  }

 private:
  PyMemberDef* member_;
};

// The attributes of "slice" for a key that is made of ints and slices.
struct Bounds {
  // Says whether it could read the entry. Python explains what is wrong with any other.
  bool Add(nb::handle entry) {
    if (count == AX_MAX_RANK) return false;
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PyLong_CheckExact(entry.ptr())) {
      start = PyLong_AsSsize_t(entry.ptr());
    } else if (!PySlice_Check(entry.ptr()) ||
               PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) {
      return PyErr_Clear(), false;
    }
    if (start == -1 && PyErr_Occurred()) return PyErr_Clear(), false;
    starts[count] = start, stops[count] = stop, steps[count++] = step;
    takes_all &= start == 0 && stop == PY_SSIZE_T_MAX && step == 1;
    has_only_indices &= step == 0;
    return true;
  }

  bool Read(nb::handle key) {
    if (!PyTuple_CheckExact(key.ptr())) return Add(key);
    for (nb::handle entry : nb::borrow<nb::tuple>(key)) {
      if (!Add(entry)) return false;
    }
    return true;
  }

  int64_t starts[AX_MAX_RANK], stops[AX_MAX_RANK], steps[AX_MAX_RANK];
  size_t count = 0;
  bool takes_all = true, has_only_indices = true;
};

// The attribute "axes" of a reduction over one axis or all.
struct ReducedAxes {
  // Says whether it could read them. The rank of a tensor on another device is left to Python.
  bool Read(nb::handle axis, nb::handle handle) {
    if (int32_t only = 0; PyLong_CheckExact(axis.ptr()) && nb::try_cast(axis, only))
      return values[0] = only, true;
    const ax_tensor* tensor = nb::cast<const Handle&>(handle).get();
    if (!axis.is_none() || !ax_tensor_is_on_host(tensor)) return false;
    count = Get<ax_partial_shape>(ax_tensor_partial_shape, tensor).rank;
    std::iota(values, values + count, 0);
    return true;
  }

  int64_t values[AX_MAX_RANK];
  size_t count = 1;
};

class Shortcuts {
 public:
  Shortcuts(const Context& context, nb::type_object tensor_type, nb::callable current_scope,
            nb::object plain_scope)
      : context_(context),
        tensor_type_(tensor_type),
        current_scope_(current_scope),
        plain_scope_(plain_scope) {}

  nb::object ForApply(nb::callable full) const {
    const auto apply = [self = *this, full](nb::handle name, nb::handle inputs,
                                            const nb::tuple& attrs) {
      if (!self.IsPlain()) return CallPython(full, name, inputs, nb::handle(attrs));
      Op op(self.context_, name, self.nothing_, attrs);
      for (nb::handle input : nb::tuple(inputs)) self.AddInput(op, input);
      return self.Run(op);
    };
    return nb::cpp_function(apply, nb::arg(), nb::arg(), nb::arg() = nothing_);
  }

  nb::object ForBinary(nb::callable full) const {
    const auto binary = [self = *this, full](nb::handle name, nb::handle x, nb::handle y) {
      return self.NeedNoPromotion(x, y) ? self.Run(name, x, y) : CallPython(full, name, x, y);
    };
    return nb::cpp_function(binary, nb::arg(), nb::arg().none(), nb::arg().none());
  }

  nb::object ForOperator(nb::str name, nb::callable full) const {
    const auto method = [self = *this, name, full](nb::handle x, nb::handle y) {
      return self.NeedNoPromotion(x, y) ? self.Run(name, x, y) : CallPython(full, x, y);
    };
    return nb::cpp_function(method, nb::is_method(), nb::arg().none());
  }

  nb::object ForGetItem(nb::callable full) const {
    const auto get_item = [self = *this, full](nb::handle x, nb::handle key) {
      Bounds bounds;
      if (!self.IsTensor(x) || !self.IsPlain() || !bounds.Read(key) || bounds.takes_all)
        return CallPython(full, x, key);
      Op op(self.context_, self.slice_, self.nothing_, self.nothing_);
      Check(ax_op_set_attr_int_list(op.get(), "starts", bounds.starts, bounds.count));
      const nb::object handle = self.Unwrap(x);
      const Handle& input = nb::cast<const Handle&>(handle);
      // An added device may have been written to expect all three.
      if (!bounds.has_only_indices || !ax_tensor_is_on_host(input.get())) {
        Check(ax_op_set_attr_int_list(op.get(), "stops", bounds.stops, bounds.count));
        Check(ax_op_set_attr_int_list(op.get(), "steps", bounds.steps, bounds.count));
      }
      op.AddInput(input);
      return self.Run(op);
    };
    return nb::cpp_function(get_item, nb::is_method(), nb::arg().none());
  }

  nb::object ForReduce(nb::callable full) const {
    const auto reduce = [self = *this, full](nb::handle name, nb::handle x, nb::handle axis,
                                             nb::handle keepdims) {
      ReducedAxes axes;
      const bool keeps = keepdims.is(Py_True);
      if (!self.IsPlain() || !(keeps || keepdims.is(Py_False)) || !axes.Read(axis, self.Unwrap(x)))
        return CallPython(full, name, x, axis, keepdims);
      Op op(self.context_, name, self.nothing_, self.nothing_);
      Check(ax_op_set_attr_int_list(op.get(), "axes", axes.values, axes.count));
      if (keeps) Check(ax_op_set_attr_bool(op.get(), "keepdims", true));
      self.AddInput(op, x);
      return self.Run(op);
    };
    return nb::cpp_function(reduce, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  }

 private:
  bool IsPlain() const {
    return nb::steal(PyObject_CallNoArgs(current_scope_.ptr())).is(plain_scope_);
  }
  bool IsTensor(nb::handle value) const { return value.type().is(tensor_type_); }

  bool NeedNoPromotion(nb::handle x, nb::handle y) const {
    return IsTensor(x) && IsTensor(y) && dtype_.Of(x).is(dtype_.Of(y)) && IsPlain();
  }

  nb::object Run(nb::handle name, nb::handle x, nb::handle y) const {
    Op op(context_, name, nothing_, nothing_);
    AddInput(op, x);
    AddInput(op, y);
    return Run(op);
  }

  // The result keeps the handle alive, should another thread give the tensor a new value.
  nb::object Unwrap(nb::handle tensor) const {
    if (!IsTensor(tensor) && !nb::isinstance(tensor, tensor_type_))
      throw nb::type_error("an input of an op is not a Tensor");
    return handle_.Of(tensor);
  }

  void AddInput(Op& op, nb::handle tensor) const {
    op.AddInput(nb::cast<const Handle&>(Unwrap(tensor)));
  }

  // It sets the same members as the constructor in Python does.
  nb::object Run(Op& op) const {
    Handle output = op.ExecuteOne();
    const nb::object result =
        nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(tensor_type_.ptr()), 0));
    if (!result) throw nb::python_error();
    dtype_.Fill(result, TypeObject(Get<ax_dtype>(ax_tensor_dtype, output.get())));
    notes_.Fill(result, nb::none());
    handle_.Fill(result, nb::cast(std::move(output)));
    return result;
  }

  Context context_;
  nb::object tensor_type_, current_scope_, plain_scope_;
  Slot handle_{tensor_type_, "_handle"}, dtype_{tensor_type_, "_dtype"},
      notes_{tensor_type_, "_notes"};
  nb::str slice_{"slice"};
  nb::tuple nothing_;
};

}  // namespace

void BindShortcuts(nb::module_& module) {
  nb::class_<Shortcuts>(module, "Shortcuts", nb::is_final())
      .def(nb::init<const Context&, nb::type_object, nb::callable, nb::object>())
      .def("apply", &Shortcuts::ForApply)
      .def("binary", &Shortcuts::ForBinary)
      .def("operator", &Shortcuts::ForOperator)
      .def("get_item", &Shortcuts::ForGetItem)
      .def("reduce", &Shortcuts::ForReduce);
}

}  // namespace axletree::bindings
