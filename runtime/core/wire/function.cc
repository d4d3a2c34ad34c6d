#include "runtime/core/wire/function.h"

#include <map>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/base/function_ref.h"
#include "runtime/core/function.h"
#include "runtime/core/ops/primitives.h"
#include "runtime/core/wire/attrs.h"

namespace axletree::wire {
namespace {

constexpr int32_t kFormatVersion = 1;

enum SavedField { kLibrary = 1, kChecksum, kVersion };
enum LibraryField { kFunctions = 1 };
enum FunctionField { kName = 1, kDescription, kNodes, kInputCount, kOutputs, kEffects, kTexts };
enum NodeField { kPrimitive = 2, kCallee, kGradient, kAttrs, kInputs, kControl, kDevice, kStack };
enum OutputField { kSource = 2 };
enum TextField { kText = 2 };
enum FrameField { kFile = 2, kLine };

struct Schemas {
  using enum Schema::Type;

  Schema frame = {{kName, kBytes}, {kFile, kBytes}, {kLine, kInt64}};
  Schema node = {
      {kName, kBytes},
      {kPrimitive, kBytes},
      {kCallee, kInt64},
      {kGradient, kInt64},
      {kAttrs, kRepeatedMessage, &AttrSchema()},
      {kInputs, kRepeatedSint64},
      {kControl, kRepeatedSint64},
      {kDevice, kBytes},
      {kStack, kRepeatedMessage, &frame},
  };
  Schema output = {{kName, kBytes}, {kSource, kRepeatedSint64}};
  Schema text = {{kName, kBytes}, {kText, kBytes}};
  Schema function = {
      {kName, kBytes},
      {kDescription, kBytes},
      {kNodes, kRepeatedMessage, &node},
      {kInputCount, kInt64},
      {kOutputs, kRepeatedMessage, &output},
      {kEffects, kRepeatedSint64},
      {kTexts, kRepeatedMessage, &text},
  };
  Schema library = {{kFunctions, kRepeatedMessage, &function}};
  Schema saved = {{kLibrary, kBytes}, {kChecksum, kInt64}, {kVersion, kInt32}};
};

const Schemas& schemas() {
  static const auto* all = new Schemas;
  return *all;
}

uint64_t Fnv1a(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// It covers the version, so that damage to that is not taken for a newer format.
int64_t Checksum(std::string_view library, int32_t version) { return Fnv1a(library) + version; }

IntList Flatten(std::span<const Edge> edges) {
  IntList ints;
  for (auto [node, index] : edges) ints.insert(ints.end(), {int64_t(node), int64_t(index)});
  return ints;
}

std::vector<Edge> Pair(const IntList& ints) {
  if (ints.size() % 2 != 0) throw InvalidArgument("an edge is incomplete");
  std::vector<Edge> edges;
  for (size_t i = 0; i < ints.size(); i += 2) edges.emplace_back(ints[i], ints[i + 1]);
  return edges;
}

IntList Signed(const std::vector<size_t>& numbers) { return {numbers.begin(), numbers.end()}; }
std::vector<size_t> Unsigned(const IntList& numbers) { return {numbers.begin(), numbers.end()}; }

struct Writer {
  void Write(const Node& node, Message message) const {
    message.SetBytes(kName, node.notes.name);
    node.def->is_function() ? message.SetInt64(kCallee, refer(*node.def))
                            : message.SetBytes(kPrimitive, node.def->name);
    if (node.gradient) message.SetInt64(kGradient, refer(*node.gradient));
    WriteAttrs(node.attrs.SetValues(), message, kAttrs);
    message.AddInts(kInputs, Flatten(node.inputs));
    message.AddInts(kControl, Signed(node.notes.control_inputs));
    message.SetBytes(kDevice, ToString(node.device));
    if (!keeps_stacks) return;
    for (const auto& [file, line, function] : node.notes.stack) {
      Message frame = message.AddMessage(kStack);
      frame.SetBytes(kName, function);
      frame.SetBytes(kFile, file);
      frame.SetInt64(kLine, line);
    }
  }

  void Write(const OpDef& function, Message message) const {
    const FunctionBody& body = *function.body;
    message.SetBytes(kName, function.name);
    message.SetBytes(kDescription, body.description);
    for (const Node& node : body.nodes) Write(node, message.AddMessage(kNodes));
    message.SetInt64(kInputCount, body.input_count);
    for (size_t i = 0; i < body.outputs.size(); ++i) {
      Message output = message.AddMessage(kOutputs);
      output.SetBytes(kName, function.outputs[i].name);
      output.AddInts(kSource, Flatten({&body.outputs[i], 1}));
    }
    message.AddInts(kEffects, Signed(body.effects));
    for (const auto& [name, value] : body.attributes) {
      Message text = message.AddMessage(kTexts);
      text.SetBytes(kName, name);
      text.SetBytes(kText, value);
    }
  }

  FunctionRef<int64_t(const OpDef&)> refer;
  bool keeps_stacks;
};

// Writes each function after those that it refers to. They are numbered from 1.
void WriteWithCallees(const OpDef& function, std::map<const OpDef*, int64_t>& numbers,
                      Message& library) {
  if (numbers.contains(&function)) return;
  if (!function.body) throw InvalidArgument("'", function.name, "' is made from a callback");
  for (const Node& node : function.body->nodes) {
    if (node.def->is_function()) WriteWithCallees(*node.def, numbers, library);
    if (node.gradient) WriteWithCallees(*node.gradient, numbers, library);
  }
  const auto refer = [&](const OpDef& callee) { return numbers.at(&callee); };
  Writer{refer, true}.Write(function, library.AddMessage(kFunctions));
  numbers.emplace(&function, numbers.size() + 1);
}

OpDefRef Referred(int64_t number, std::span<const OpDefRef> earlier) {
  if (number < 0 || number > std::ssize(earlier)) throw InvalidArgument("no function ", number);
  return number == 0 ? nullptr : earlier[number - 1];
}

Node ReadNode(const Message& message, std::span<const OpDefRef> earlier) {
  OpDefRef def = Referred(message.GetInt64(kCallee), earlier);
  if (!def) def = FindPrimitive(message.GetBytes(kPrimitive));
  if (!def) {
    throw Error(AX_UNIMPLEMENTED,
                Concat("op '", message.GetBytes(kPrimitive), "' needs a newer axletree"));
  }
  Node node(def);
  node.gradient = Referred(message.GetInt64(kGradient), earlier);
  for (auto& [name, value] : ReadAttrs(message, kAttrs)) node.attrs.Set(name, std::move(value));
  node.inputs = Pair(message.GetInts(kInputs));
  node.device = DeviceName::Parse(message.GetBytes(kDevice));
  node.notes = {message.GetString(kName), Unsigned(message.GetInts(kControl)), {}};
  for (const Message& frame : message.GetMessages(kStack)) {
    node.notes.stack.emplace_back(frame.GetString(kFile), frame.GetInt64(kLine),
                                  frame.GetString(kName));
  }
  return node;
}

// Every node goes through a graph, so a function that loads is as sound as one that was traced.
OpDefRef ReadFunction(const Message& message, std::span<const OpDefRef> earlier) {
  FunctionDefinition function;
  function.name = message.GetString(kName);
  function.description = message.GetString(kDescription);
  Graph graph;
  for (const Message& node : message.GetMessages(kNodes)) {
    function.nodes.push_back(graph.node(graph.Add(ReadNode(node, earlier))));
  }
  function.input_count = message.GetInt64(kInputCount);
  for (size_t i = 0; i < function.input_count; ++i) {
    if (!IsPlaceholder(graph.node(i))) throw InvalidArgument("input ", i, " is no placeholder");
  }
  for (const Message& output : message.GetMessages(kOutputs)) {
    const std::vector<Edge> source = Pair(output.GetInts(kSource));
    if (source.size() != 1) throw InvalidArgument("an output has ", source.size(), " sources");
    function.outputs.push_back(graph.Source(*graph.Output(source.front())));
    function.output_names.push_back(output.GetString(kName));
  }
  function.effects = Unsigned(message.GetInts(kEffects));
  for (size_t number : function.effects) graph.node(number);
  for (const Message& text : message.GetMessages(kTexts)) {
    function.attributes[text.GetString(kName)] = text.GetString(kText);
  }
  return MakeFunction(std::move(function));
}

OpDefRef ReadSaved(const Message& saved) {
  const std::string_view bytes = saved.GetBytes(kLibrary);
  const int32_t version = saved.GetInt32(kVersion);
  if (saved.GetInt64(kChecksum) != Checksum(bytes, version)) {
    throw InvalidArgument("the checksum does not match: it is damaged, or is something else");
  }
  CheckVersion(version, kFormatVersion);
  std::vector<OpDefRef> functions;
  for (const Message& function : Message::Parse(schemas().library, bytes).GetMessages(kFunctions)) {
    functions.push_back(ReadFunction(function, functions));
  }
  if (functions.empty()) throw InvalidArgument("it holds no function");
  return functions.back();
}

}  // namespace

std::string SerializeFunction(const OpDef& function) {
  return WithSubject(Concat("cannot serialise '", function.name, "'"), [&] {
    std::map<const OpDef*, int64_t> numbers;
    Message library(schemas().library), saved(schemas().saved);
    WriteWithCallees(function, numbers, library);
    saved.SetBytes(kLibrary, library.Serialize());
    saved.SetInt64(kChecksum, Checksum(saved.GetBytes(kLibrary), kFormatVersion));
    saved.SetInt32(kVersion, kFormatVersion);
    return saved.Serialize();
  });
}

OpDefRef ParseFunction(std::string_view bytes) {
  try {
    return ReadSaved(Message::Parse(schemas().saved, bytes));
  } catch (const Error& error) {
    throw Error(error.code() == AX_OUT_OF_RANGE ? AX_INVALID_ARGUMENT : error.code(),
                Concat("cannot read a serialised function: ", error.what()));
  }
}

uint64_t Fingerprint(const OpDef& function) {
  if (!function.body) return reinterpret_cast<uintptr_t>(&function);
  if (function.body->cached_fingerprint == 0) {
    const Message message(schemas().function);
    const auto refer = [](const OpDef& callee) -> int64_t { return Fingerprint(callee); };
    Writer{refer, false}.Write(function, message);
    function.body->cached_fingerprint = Fnv1a(message.Serialize());
  }
  return function.body->cached_fingerprint;
}

}  // namespace axletree::wire
