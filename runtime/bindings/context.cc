#include "runtime/bindings/context.h"

#include <vector>

#include "runtime/bindings/function.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"
#include "runtime/bindings/op.h"

namespace axletree::bindings {
namespace {

// Pending work may need the GIL, to give back the arrays of other libraries.
void Delete(ax_context* context) {
  if (HasStrandedCallback()) return;
  ax_status* refusal = WithoutGil([&] { return ax_context_delete(context); });
  if (refusal == nullptr) return;
  // One of its own callbacks dropped the last reference, so the main thread does it later.
  ax_status_delete(refusal);
  Py_AddPendingCall([](void* later) { return Delete(static_cast<ax_context*>(later)), 0; },
                    context);
}

template <ax_status* (*kFinish)(ax_context*)>
void Finish(const Context& self) {
  Check(WithoutGil([&] { return kFinish(self.get()); }));
}

Handle Execute(const Context& self, nb::handle name, const nb::tuple& inputs,
               const nb::tuple& attrs) {
  return Op(self, name, inputs, attrs).ExecuteOne();
}

Handle CopyTo(const Context& self, const Handle& source, const nb::str& device) {
  const char* name = Chars(device);
  ax_tensor* copy = nullptr;
  Check(
      WithoutGil([&] { return ax_tensor_copy_to_device(source.get(), self.get(), name, &copy); }));
  return Handle(copy);
}

void AddFunction(const Context& self, const Function& function, const Function* gradient) {
  Check(gradient == nullptr ? ax_context_add_function(self.get(), function.get())
                            : ax_context_add_gradient(self.get(), function.get(), gradient->get()));
}

void RemoveFunction(const Context& self, const nb::str& name) {
  Check(ax_context_remove_function(self.get(), Chars(name)));
}

nb::list Functions(const Context& self) {
  std::vector<ax_function*> owned(Get<size_t>(ax_context_functions, self.get(), nullptr, 0));
  Get<size_t>(ax_context_functions, self.get(), owned.data(), owned.size());
  nb::list functions;
  for (ax_function* function : owned) {
    if (function != nullptr) functions.append(Function(function));
  }
  return functions;
}

nb::list Devices(const Context& self) {
  return DescribeDevices(Get<ax_device_list*>(ax_context_list_devices, self.get()));
}

size_t NodeCount(const Context& graph) { return Get<size_t>(ax_graph_node_count, graph.get()); }

// None for a tensor that is not of this graph.
nb::object Source(const Context& graph, const Handle& handle) {
  size_t node = 0, index = 0;
  ax_status* status = ax_graph_source(graph.get(), handle.get(), &node, &index);
  if (status == nullptr) return nb::make_tuple(node, index);
  ax_status_delete(status);
  return nb::none();
}

}  // namespace

Context::Context(ax_context* owned) : context_(owned, Delete) {}

Options::Options(bool asynchronous, int64_t cpu_devices, bool automatic_copies)
    : owned(Get<ax_context_options*>(ax_context_options_new)) {
  Check(ax_context_options_set_async(owned.get(), asynchronous));
  Check(ax_context_options_set_cpu_devices(owned.get(), cpu_devices));
  Check(ax_context_options_set_copy_policy(
      owned.get(), automatic_copies ? AX_COPY_AUTOMATIC : AX_COPY_EXPLICIT));
  Check(ax_context_options_set_interrupt_check(owned.get(), IsInterrupted));
}

nb::list DescribeDevices(ax_device_list* devices) {
  const Owned<ax_device_list, ax_device_list_delete> owned(devices);
  nb::list described;
  for (size_t i = 0, count = Get<size_t>(ax_device_list_count, devices); i < count; ++i) {
    described.append(nb::make_tuple(Get<const char*>(ax_device_list_name, devices, i),
                                    Get<const char*>(ax_device_list_type, devices, i),
                                    Get<int64_t>(ax_device_list_memory, devices, i),
                                    Get<uint64_t>(ax_device_list_incarnation, devices, i)));
  }
  return described;
}

void BindContext(nb::module_& module) {
  nb::class_<Options>(module, "Options", nb::is_final()).def(nb::init<bool, int64_t, bool>());

  nb::class_<Context>(module, "Context", nb::is_final())
      .def_static("immediate",
                  [](const Options& options) {
                    return Context(Get<ax_context*>(ax_context_new, options.owned.get()));
                  })
      .def_static("graph", [] { return Context(Get<ax_context*>(ax_graph_new)); })
      .def("execute", Execute)
      .def("copy_to", CopyTo)
      .def("wait", Finish<ax_context_wait>)
      .def("clear_error", Finish<ax_context_clear_error>)
      .def("add_function", AddFunction, nb::arg(), nb::arg().none())
      .def("remove_function", RemoveFunction)
      .def("functions", Functions)
      .def("devices", Devices)
      .def("node_count", NodeCount)
      .def("node", [](const Context& graph, size_t node) { return Op(graph, node); })
      .def("source", Source)
      .def("to_function", GraphToFunction, nb::arg("name"), nb::arg("inputs"), nb::arg("outputs"),
           nb::arg("body").none(), nb::arg("effects"), nb::arg("output_names").none(),
           nb::arg("description"), nb::arg("attributes"), nb::arg("append_hash"));
}

}  // namespace axletree::bindings
