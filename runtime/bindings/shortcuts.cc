#include "runtime/bindings/shortcuts.h"

#include <cstdint>

#include "runtime/bindings/op.h"

namespace axletree::bindings {
namespace {

nb::object Interned(const char* text) { return nb::steal(PyUnicode_InternFromString(text)); }

template <class... Arguments>
nb::object CallPython(nb::handle function, Arguments... arguments) {
  PyObject* result = nullptr;
  ParkingAtExit(
      [&] { result = PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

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
  bool takes_all = true;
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
      Check(ax_op_set_attr_int_list(op.get(), "stops", bounds.stops, bounds.count));
      Check(ax_op_set_attr_int_list(op.get(), "steps", bounds.steps, bounds.count));
      self.AddInput(op, x);
      return self.Run(op);
    };
    return nb::cpp_function(get_item, nb::is_method(), nb::arg().none());
  }

 private:
  bool IsPlain() const {
    return nb::steal(PyObject_CallNoArgs(current_scope_.ptr())).is(plain_scope_);
  }
  bool IsTensor(nb::handle value) const { return value.type().is(tensor_type_); }

  bool NeedNoPromotion(nb::handle x, nb::handle y) const {
    return IsTensor(x) && IsTensor(y) && nb::getattr(x, dtype_).is(nb::getattr(y, dtype_)) &&
           IsPlain();
  }

  nb::object Run(nb::handle name, nb::handle x, nb::handle y) const {
    Op op(context_, name, nothing_, nothing_);
    AddInput(op, x);
    AddInput(op, y);
    return Run(op);
  }

  void AddInput(Op& op, nb::handle tensor) const {
    op.AddInput(nb::cast<const Handle&>(nb::getattr(tensor, handle_)));
  }

  // It sets the same members as the constructor in Python does.
  nb::object Run(Op& op) const {
    Handle output = op.ExecuteOne();
    const nb::object result =
        nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(tensor_type_.ptr()), 0));
    if (!result) throw nb::python_error();
    nb::setattr(result, dtype_, TypeObject(Get<ax_dtype>(ax_tensor_dtype, output.get())));
    nb::setattr(result, notes_, nb::none());
    nb::setattr(result, handle_, nb::cast(std::move(output)));
    return result;
  }

  Context context_;
  nb::object tensor_type_, current_scope_, plain_scope_;
  nb::object handle_ = Interned("_handle"), dtype_ = Interned("_dtype"),
             notes_ = Interned("_notes"), slice_ = Interned("slice");
  nb::tuple nothing_;
};

}  // namespace

void BindShortcuts(nb::module_& module) {
  nb::class_<Shortcuts>(module, "Shortcuts", nb::is_final())
      .def(nb::init<const Context&, nb::type_object, nb::callable, nb::object>())
      .def("apply", &Shortcuts::ForApply)
      .def("binary", &Shortcuts::ForBinary)
      .def("operator", &Shortcuts::ForOperator)
      .def("get_item", &Shortcuts::ForGetItem);
}

}  // namespace axletree::bindings
