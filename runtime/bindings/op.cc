#include "runtime/bindings/op.h"

#include <string_view>
#include <vector>

#include "runtime/bindings/attrs.h"
#include "runtime/bindings/function.h"

namespace axletree::bindings {
namespace {

nb::object FunctionOrNone(ax_function* function) {
  return function == nullptr ? nb::none() : nb::cast(Function(function));
}

template <ax_status* (*kGet)(const ax_op*, const char**)>
nb::str TextOf(const Op& self) {
  return Text(Get<const char*>(kGet, self.get()));
}

template <ax_status* (*kSet)(ax_op*, const char*)>
void SetText(Op& self, const nb::str& text) {
  Check(kSet(self.get(), Chars(text)));
}

struct Cancellation {
  Owned<ax_cancellation, ax_cancellation_delete> owned{Get<ax_cancellation*>(ax_cancellation_new)};
};

nb::bytes SerializeAttrs(const Op& self) {
  std::vector<char> bytes(Get<size_t>(ax_op_serialize_attrs, self.get(), nullptr, 0));
  Get<size_t>(ax_op_serialize_attrs, self.get(), bytes.data(), bytes.size());
  return nb::bytes(bytes.data(), bytes.size());
}

nb::list Sources(const Op& self) {
  nb::list sources;
  for (size_t i = 0, count = Get<size_t>(ax_op_input_count, self.get()); i < count; ++i) {
    const ax_tensor* input = Get<ax_tensor*>(ax_op_input_at, self.get(), i);
    size_t node = 0;
    const auto index = Get<size_t>(ax_graph_source, self.context().get(), input, &node);
    sources.append(nb::make_tuple(node, index));
  }
  return sources;
}

nb::list ControlInputs(const Op& self) {
  const size_t* nodes = nullptr;
  const auto count = Get<size_t>(ax_op_control_inputs, self.get(), &nodes);
  return NodeList({nodes, count});
}

void AddFrame(Op& self, const nb::str& file, int64_t line, const nb::str& function) {
  Check(ax_op_add_frame(self.get(), {Chars(file), line, Chars(function)}));
}

nb::tuple Frames(const Op& self) {
  nb::list frames;
  for (size_t i = 0, count = Get<size_t>(ax_op_frame_count, self.get()); i < count; ++i) {
    const auto [file, line, function] = Get<ax_frame>(ax_op_frame_at, self.get(), i);
    frames.append(nb::make_tuple(Text(file), line, Text(function)));
  }
  return nb::tuple(frames);
}

}  // namespace

Op::Op(const Context& context, nb::handle callee, const nb::tuple& inputs, const nb::tuple& attrs)
    : context_(context) {
  if (nb::isinstance<nb::str>(callee)) {
    const char* name = Chars(callee);
    op_.reset(Get<ax_op*>(ax_op_new, context.get(), name));
    const std::string_view op = name;
    if (op.starts_with("queue_") || op == "cond" || op == "while_loop")
      workload_ = Workload::Unbounded();
  } else {
    op_.reset(Get<ax_op*>(ax_op_new_call, context.get(), nb::cast<const Function&>(callee).get()));
    workload_ = Workload::Unbounded();
  }
  SetAttrs(get(), attrs, workload_);
  for (nb::handle input : inputs) AddInput(nb::cast<const Handle&>(input));
}

Op::Op(const Context& graph, size_t node)
    : context_(graph), op_(Get<ax_op*>(ax_graph_node_at, graph.get(), node)) {}

void Op::AddInput(const Handle& input) {
  if (ax_tensor_is_on_host(input.get())) {
    const auto [rank, lengths] = Get<ax_partial_shape>(ax_tensor_partial_shape, input.get());
    workload_.Include({lengths, static_cast<size_t>(rank)});
  } else {
    workload_ = Workload::Unbounded();
  }
  Check(ax_op_add_input(get(), input.get()));
}

void Op::ExecuteInto(std::span<ax_tensor*> outputs) {
  size_t count = 0;
  Check(WithoutGil(workload_,
                   [&] { return ax_op_execute(get(), outputs.data(), outputs.size(), &count); }));
}

Handle Op::ExecuteOne() {
  ax_tensor* output = nullptr;
  ExecuteInto({&output, 1});
  return Handle(output);
}

nb::list Op::Execute() {
  std::vector<ax_tensor*> outputs(Get<size_t>(ax_op_output_count, get()));
  ExecuteInto(outputs);
  return ToHandles(outputs);
}

void BindOp(nb::module_& module) {
  nb::class_<Cancellation>(module, "Cancellation", nb::is_final())
      .def(nb::init<>())
      .def("cancel", [](Cancellation& self) { Check(ax_cancellation_cancel(self.owned.get())); });

  nb::class_<Op>(module, "Op", nb::is_final())
      .def(nb::init<const Context&, nb::handle, const nb::tuple&, const nb::tuple&>())
      .def("execute", &Op::Execute)
      .def("set_cancellation",
           [](Op& self, const Cancellation& cancellation) {
             Check(ax_op_set_cancellation(self.get(), cancellation.owned.get()));
           })
      .def("serialize_attrs", SerializeAttrs)
      .def("parse_attrs",
           [](Op& self, const nb::bytes& bytes) {
             Check(ax_op_parse_attrs(self.get(), bytes.data(), bytes.size()));
           })
      .def("add_frame", AddFrame)
      .def("add_control_input",
           [](Op& self, size_t node) { Check(ax_op_add_control_input(self.get(), node)); })
      .def("gradient",
           [](const Op& self) {
             return FunctionOrNone(Get<ax_function*>(ax_op_gradient, self.get()));
           })
      .def_prop_rw("device", TextOf<ax_op_device>, SetText<ax_op_set_device>)
      .def_prop_rw("node_name", TextOf<ax_op_node_name>, SetText<ax_op_set_node_name>)
      .def_prop_ro("name", TextOf<ax_op_name>)
      .def_prop_ro("function",
                   [](const Op& self) {
                     return FunctionOrNone(Get<ax_function*>(ax_op_function, self.get()));
                   })
      .def_prop_ro("node", [](const Op& self) { return Get<size_t>(ax_op_node, self.get()); })
      .def_prop_ro("attrs", [](const Op& self) { return GetAttrs(self.get()); })
      .def_prop_ro("sources", Sources)
      .def_prop_ro("control_inputs", ControlInputs)
      .def_prop_ro("frames", Frames);
}

}  // namespace axletree::bindings
