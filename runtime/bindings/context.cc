#include "runtime/bindings/context.h"

#include <memory>
#include <vector>

#include "axletree/c_api.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

class Op {
 public:
  Op(ax_context* context, const char* name) { Check(ax_op_new(context, name, &op_)); }
  Op(const Op&) = delete;
  ~Op() { ax_op_delete(op_); }

  void AddInput(const Handle& input) {
    workload_.Include(input.shape());
    Check(ax_op_add_input(op_, input.get()));
  }

  void SetAttr(const char* name, nb::handle value) {
    if (nb::isinstance<nb::bool_>(value)) {
      Check(ax_op_set_attr_bool(op_, name, nb::cast<bool>(value)));
    } else if (nb::isinstance<nb::tuple>(value)) {
      const std::vector<int64_t> ints = ToInts(value);
      workload_.Include(ints);  // It may be the shape of the result.
      Check(ax_op_set_attr_int_list(op_, name, ints.data(), ints.size()));
    } else {
      Check(ax_op_set_attr_type(op_, name, static_cast<ax_dtype>(nb::cast<DType>(value))));
    }
  }

  Handle Execute() {
    ax_tensor* output = nullptr;
    size_t count = 0;
    Check(WithoutGil(workload_, [&] { return ax_op_execute(op_, &output, 1, &count); }));
    return Handle(output);
  }

 private:
  ax_op* op_ = nullptr;
  Workload workload_;
};

class Context {
 public:
  Context() { Check(ax_context_new(nullptr, &context_)); }
  Context(const Context&) = delete;
  ~Context() { ax_status_delete(ax_context_delete(context_)); }

  Handle Execute(const char* name, const nb::tuple& inputs, const nb::tuple& attrs) {
    Op op(context_, name);
    for (nb::handle input : inputs) op.AddInput(nb::cast<const Handle&>(input));
    for (nb::handle attr : attrs) op.SetAttr(nb::cast<const char*>(attr[0]), nb::object(attr[1]));
    return op.Execute();
  }

 private:
  ax_context* context_ = nullptr;
};

}  // namespace

void BindContext(nb::module_& module) {
  nb::class_<Context>(module, "Context", nb::is_final())
      .def(nb::init<>())
      .def("execute", &Context::Execute, nb::arg(), nb::arg(), nb::arg() = nb::tuple());
}

}  // namespace axletree::bindings
