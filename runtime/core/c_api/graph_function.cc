#include <charconv>

#include "runtime/core/c_api/boundary.h"
#include "runtime/core/extraction.h"
#include "runtime/core/optimizers/passes.h"
#include "runtime/core/wire/function.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

std::vector<size_t> Numbers(const size_t* numbers, size_t count, const char* name) {
  const std::span list = Span(numbers, count, name);
  return {list.begin(), list.end()};
}

std::vector<std::string> Strings(const char* const* strings, size_t count, const char* name) {
  std::vector<std::string> list;
  for (const char* text : Span(strings, count, name)) list.push_back(NonNull(text, name));
  return list;
}

Cut CutOf(const Graph& graph, const ax_function_spec& spec) {
  for (const TensorRef& output : ShareAll(spec.outputs, spec.num_outputs, "outputs")) {
    if (output->traced() != nullptr) continue;
    throw Error(AX_UNIMPLEMENTED, "an output was not traced; make it a constant of the graph");
  }
  return {EdgesOf(graph, spec.inputs, spec.num_inputs, "inputs"),
          EdgesOf(graph, spec.outputs, spec.num_outputs, "outputs"),
          Numbers(spec.effects, spec.num_effects, "effects")};
}

FunctionDefinition Define(const ax_context& context, const ax_function_spec& spec) {
  const Graph& graph = *GraphOf(&context);
  const Cut cut = CutOf(graph, spec);
  FunctionDefinition function =
      Extract(graph, cut,
              spec.has_body ? Numbers(spec.body, spec.num_body, "body") : AllButInputs(graph, cut));
  for (Node& node : function.nodes) {
    if (!node.gradient) node.gradient = context.library().GradientOf(node.def);
  }
  function.name = spec.name;
  function.description = spec.description == nullptr ? "" : spec.description;
  if (spec.output_names != nullptr) {
    function.output_names = Strings(spec.output_names, spec.num_outputs, "output_names");
  }
  const auto names = Strings(spec.attribute_names, spec.num_attributes, "attribute_names");
  const auto values = Strings(spec.attribute_values, spec.num_attributes, "attribute_values");
  for (size_t i = 0; i < names.size(); ++i) function.attributes[names[i]] = values[i];
  return function;
}

std::string HashSuffix(const FunctionDefinition& function) {
  char digits[16];
  const uint64_t hash = wire::Fingerprint(*MakeFunction(function));
  return "_" + std::string(digits, std::to_chars(digits, std::end(digits), hash, 16).ptr);
}

const FunctionBody& BodyOf(const ax_function* function) {
  const OpDef& def = *NonNull(function, "function")->def;
  if (!def.body) throw InvalidArgument("'", def.name, "' is made from a callback");
  return *def.body;
}

}  // namespace

ax_status* ax_graph_to_function(const ax_context* graph, const ax_function_spec* spec,
                                ax_function** function) {
  return Produce(function, "function", [&] {
    const ax_function_spec known = ReadRecord(spec, "spec");
    return WithSubject(Concat("function '", NonNull(known.name, "name"), "'"), [&] {
      FunctionDefinition definition = Define(*NonNull(graph, "graph"), known);
      if (known.append_hash) definition.name += HashSuffix(definition);
      return new ax_function{MakeFunction(std::move(definition))};
    });
  });
}

ax_status* ax_function_description(const ax_function* function, const char** description) {
  return Produce(description, "description", [&] { return BodyOf(function).description.c_str(); });
}

ax_status* ax_function_fingerprint(const ax_function* function, uint64_t* fingerprint) {
  return Produce(fingerprint, "fingerprint", [&] {
    BodyOf(function);
    return wire::Fingerprint(*function->def);
  });
}

ax_status* ax_function_attribute(const ax_function* function, const char* name,
                                 const char** value) {
  return Produce(value, "value", [&] {
    const FunctionBody& body = BodyOf(function);
    const auto found = body.attributes.find(NonNull(name, "name"));
    if (found != body.attributes.end()) return found->second.c_str();
    throw InvalidArgument("'", body.name, "' has no attribute '", name, "'");
  });
}

ax_status* ax_function_graph(const ax_function* function, ax_context** graph) {
  return Produce(graph, "graph", [&] {
    const auto copy = std::make_shared<Graph>();
    for (const Node& node : BodyOf(function).nodes) copy->Add(node);
    return new ax_context({}, copy);
  });
}

ax_status* ax_function_output_source(const ax_function* function, size_t output, size_t* node,
                                     size_t* index) {
  return Guard([&] {
    const Edge edge = At(BodyOf(function).outputs, output, "output");
    *NonNull(node, "node") = edge.node;
    *NonNull(index, "index") = edge.index;
  });
}

ax_status* ax_function_effects(const ax_function* function, const size_t** nodes, size_t* count) {
  return Guard([&] {
    *NonNull(nodes, "nodes") = BodyOf(function).effects.data();
    *NonNull(count, "count") = BodyOf(function).effects.size();
  });
}

ax_status* ax_function_prune(const ax_function* function, const size_t* outputs, size_t count,
                             ax_function** pruned) {
  return Produce(pruned, "pruned", [&] {
    const FunctionBody& whole = BodyOf(function);
    FunctionDefinition part = whole;
    part.outputs.clear();
    part.output_names.clear();
    for (size_t index : Span(outputs, count, "outputs")) {
      part.outputs.push_back(At(whole.outputs, index, "output"));
    }
    Prune(part);
    return new ax_function{MakeFunction(std::move(part))};
  });
}

ax_status* ax_function_serialize(const ax_function* function, ax_buffer* buffer) {
  return Guard([&] {
    std::string& bytes = EmptyBuffer(buffer, "buffer");
    bytes = wire::SerializeFunction(*NonNull(function, "function")->def);
  });
}

ax_status* ax_function_parse(const void* data, size_t size, ax_function** function) {
  return Produce(function, "function",
                 [&] { return new ax_function{wire::ParseFunction(Bytes(data, size, "data"))}; });
}
