#include "runtime/bindings/function.h"

#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

// Borrowed from the strings.
std::vector<const char*> ToTexts(nb::handle strings) {
  std::vector<const char*> texts;
  for (nb::handle text : strings) texts.push_back(Chars(text));
  return texts;
}

Function Parse(const nb::bytes& bytes) {
  const void* data = bytes.data();
  const size_t size = bytes.size();
  ax_function* function = nullptr;
  Check(WithoutGil([&] { return ax_function_parse(data, size, &function); }));
  return Function(function);
}

nb::bytes Serialize(const Function& self) {
  const Buffer buffer;
  Check(WithoutGil([&] { return ax_function_serialize(self.get(), buffer.get()); }));
  return buffer.ToBytes();
}

Function Optimize(const Function& self) {
  ax_function* optimized = nullptr;
  Check(WithoutGil([&] { return ax_function_optimize(self.get(), &optimized); }));
  return Function(optimized);
}

void BindOptimizers(nb::module_& module) {
  module.def("load_optimizer", [](nb::bytes path) { Check(ax_optimizer_load(path.c_str())); })
      .def("remove_optimizer", [](nb::str type) { Check(ax_optimizer_remove(Chars(type))); })
      .def("set_pass", [](nb::str pass, bool on) { Check(ax_optimizer_set_pass(Chars(pass), on)); })
      .def("pass_is_on", [](nb::str type, nb::str pass) {
        return Get<bool>(ax_optimizer_pass_is_on, Chars(type), Chars(pass));
      });
}

template <ax_status* (*kGet)(const ax_function*, const char**)>
nb::str TextOf(const Function& self) {
  return Text(Get<const char*>(kGet, self.get()));
}

nb::str Attribute(const Function& self, const nb::str& name) {
  return Text(Get<const char*>(ax_function_attribute, self.get(), Chars(name)));
}

struct Arity {
  explicit Arity(const Function& function) {
    Check(ax_function_arity(function.get(), &inputs, &outputs));
  }

  size_t inputs = 0;
  size_t outputs = 0;
};

template <size_t Arity::* kSide, auto kDescribe>
nb::list Arguments(const Function& self) {
  nb::list arguments;
  for (size_t i = 0, count = Arity(self).*kSide; i < count; ++i) {
    const char* name = nullptr;
    const auto dtype = Get<ax_dtype>(kDescribe, self.get(), i, &name);
    arguments.append(nb::make_tuple(Text(name), TypeObject(dtype)));
  }
  return arguments;
}

nb::list OutputSources(const Function& self) {
  nb::list sources;
  for (size_t i = 0, count = Arity(self).outputs; i < count; ++i) {
    size_t node = 0;
    const auto index = Get<size_t>(ax_function_output_source, self.get(), i, &node);
    sources.append(nb::make_tuple(node, index));
  }
  return sources;
}

Function Prune(const Function& self, nb::handle outputs) {
  const std::vector<size_t> kept = ToNodes(outputs);
  return Function(Get<ax_function*>(ax_function_prune, self.get(), kept.data(), kept.size()));
}

}  // namespace

nb::bytes Buffer::ToBytes() const {
  const void* data = nullptr;
  const auto size = Get<size_t>(ax_buffer_data, get(), &data);
  return nb::bytes(data, size);
}

nb::list NodeList(std::span<const size_t> nodes) {
  nb::list list;
  for (size_t node : nodes) list.append(node);
  return list;
}

std::vector<size_t> ToNodes(nb::handle nodes) {
  const std::vector<int64_t> numbers = ToInts(nodes);
  return {numbers.begin(), numbers.end()};
}

Function GraphToFunction(const Context& graph, const nb::str& name, const nb::list& inputs,
                         const nb::list& outputs, nb::handle body, const nb::list& effects,
                         nb::handle output_names, const nb::str& description,
                         const nb::dict& attributes, bool append_hash) {
  const std::vector<ax_tensor*> ins = ToTensors(inputs), outs = ToTensors(outputs);
  const auto nodes = body.is_none() ? std::vector<size_t>() : ToNodes(body);
  const auto effect_nodes = ToNodes(effects);
  const auto names = output_names.is_none() ? std::vector<const char*>() : ToTexts(output_names);
  if (!output_names.is_none() && names.size() != outs.size()) {
    Raise(AX_INVALID_ARGUMENT, "to_function: output_names must have one name for each output");
  }
  const auto keys = ToTexts(attributes.keys()), values = ToTexts(attributes.values());
  const ax_function_spec spec = {
      .struct_size = sizeof(ax_function_spec),
      .name = Chars(name),
      .description = Chars(description),
      .inputs = ins.data(),
      .num_inputs = ins.size(),
      .outputs = outs.data(),
      .num_outputs = outs.size(),
      .output_names = names.empty() ? nullptr : names.data(),
      .body = nodes.data(),
      .num_body = nodes.size(),
      .effects = effect_nodes.data(),
      .num_effects = effect_nodes.size(),
      .attribute_names = keys.data(),
      .attribute_values = values.data(),
      .num_attributes = keys.size(),
      .has_body = !body.is_none(),
      .append_hash = append_hash,
  };
  return Function(Get<ax_function*>(ax_graph_to_function, graph.get(), &spec));
}

void BindFunction(nb::module_& module) {
  BindOptimizers(module);
  nb::class_<Function>(module, "Function", nb::is_final())
      .def_static("parse", Parse)
      .def("serialize", Serialize)
      .def("optimize", Optimize)
      .def("fingerprint",
           [](const Function& self) { return Get<uint64_t>(ax_function_fingerprint, self.get()); })
      .def("prune", Prune)
      .def("attribute", Attribute)
      .def("graph",
           [](const Function& self) {
             return Context(Get<ax_context*>(ax_function_graph, self.get()));
           })
      .def_prop_ro("name", TextOf<ax_function_name>)
      .def_prop_ro("description", TextOf<ax_function_description>)
      .def_prop_ro(
          "is_stateful",
          [](const Function& self) { return Get<bool>(ax_function_is_stateful, self.get()); })
      .def_prop_ro("inputs", Arguments<&Arity::inputs, ax_function_input_at>)
      .def_prop_ro("outputs", Arguments<&Arity::outputs, ax_function_output_at>)
      .def_prop_ro("output_sources", OutputSources);
}

}  // namespace axletree::bindings
