#include "runtime/core/function.h"

#include <algorithm>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/context.h"
#include "runtime/core/run_scope.h"

namespace axletree {
namespace {

[[noreturn]] void RethrowWithOrigin(const Node& node) {
  const Error error = CurrentError();
  std::string message = Concat(error.what(), "\nin node '", node.notes.name, "'");
  if (!node.notes.stack.empty()) message += ", made at (most recent call last):";
  for (const auto& [file, line, function] : node.notes.stack) {
    message += Concat("\n  File \"", file, "\", line ", line, ", in ", function);
  }
  throw Error(error.code(), message);
}

Tensors RunNode(const Node& node, TensorSpan inputs, const Call& outer) {
  try {
    const DeviceName* device = node.device.is_open() ? outer.device : &node.device;
    const auto run = [&](const Attrs& attrs) {
      return outer.context->RunNode(node, {attrs, inputs, outer.context, device});
    };
    return node.attrs.has_symbols() ? run(node.attrs.Bind(outer.attrs)) : run(node.attrs);
  } catch (...) {
    RethrowWithOrigin(node);
  }
}

std::string ArgumentName(std::string name) {
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) c = '_';
  }
  return name;
}

void DeclareArguments(const FunctionDefinition& function, OpDef& def) {
  UniqueNames names;
  for (const std::string& name : function.output_names) {
    if (names.Claim(name) != name) throw InvalidArgument("two outputs are named '", name, "'");
  }
  const auto named_after = [&](const Node& node) {
    return names.Claim(ArgumentName(node.notes.name));
  };
  for (const Node& node : std::span(function.nodes).first(function.input_count)) {
    def.inputs.push_back({.name = named_after(node), .fixed_type = node.types[0]});
  }
  for (const auto [number, index] : function.outputs) {
    const Node& node = function.nodes[number];
    def.outputs.push_back({.name = function.output_names.empty()
                                       ? named_after(node)
                                       : function.output_names[def.outputs.size()],
                           .fixed_type = node.types[index]});
  }
}

void DeclareSymbols(const Node& node, std::vector<AttrDef>& declared) {
  for (const auto& [name, value] : node.attrs.SetValues()) {
    const Symbol* symbol = std::get_if<Symbol>(&value);
    if (symbol == nullptr) continue;
    const ax_attr_kind kind = node.attrs.Def(name).kind;
    const auto earlier = std::ranges::find(declared, symbol->name, &AttrDef::name);
    if (earlier == declared.end()) {
      declared.push_back({symbol->name, kind});
    } else if (earlier->kind != kind) {
      throw InvalidArgument("symbol '", symbol->name, "' stands for attributes of two kinds");
    }
  }
}

bool HasCallbacks(const OpDefRef& def) {
  return def && (def->callback || (def->body && def->body->has_callbacks));
}

int DepthOf(const OpDefRef& def) { return def && def->body ? def->body->depth : 0; }

}  // namespace

size_t ConstantBytes(const Node& node) {
  if (node.def->is_function() || node.def->name != "constant" || node.attrs.has_symbols()) return 0;
  return node.attrs.Get<Array>("value").size_in_bytes();
}

FunctionBody::FunctionBody(FunctionDefinition definition)
    : FunctionDefinition(std::move(definition)) {
  for (const Node& node : nodes) {
    first_slots_.push_back(first_slots_.back() + node.types.size());
    depth = std::max({depth, DepthOf(node.def) + 1, DepthOf(node.gradient) + 1});
    has_placements |= !node.device.is_open() || (node.def->body && node.def->body->has_placements);
    has_callbacks |= HasCallbacks(node.def) || HasCallbacks(node.gradient);
    constant_bytes += node.def->body ? node.def->body->constant_bytes : ConstantBytes(node);
  }
  if (depth > kMostNestedFunctions) {
    throw InvalidArgument("functions nest deeper than the limit of ", kMostNestedFunctions);
  }
  Schedule();
}

std::vector<size_t> FunctionDefinition::NeededNodes() const {
  std::vector<bool> is_needed(nodes.size());
  for (Edge edge : outputs) is_needed[edge.node] = true;
  for (size_t number : effects) is_needed[number] = true;
  std::vector<size_t> last_first;
  for (size_t number = nodes.size(); number-- > input_count;) {
    if (!is_needed[number]) continue;
    const Node& node = nodes[number];
    if (IsPlaceholder(node)) {
      throw InvalidArgument("placeholder '", node.notes.name, "' is needed, but is not fed");
    }
    for (Edge edge : node.inputs) is_needed[edge.node] = true;
    for (size_t earlier : node.notes.control_inputs) is_needed[earlier] = true;
    last_first.push_back(number);
  }
  return last_first;
}

void FunctionBody::Schedule() {
  std::vector<bool> is_used_later(first_slots_.back());
  for (Edge edge : outputs) is_used_later[Slot(edge)] = true;
  for (size_t number : NeededNodes()) {
    Step& step = steps_.emplace_back(number);
    const auto use = [&](size_t slot) {
      if (!is_used_later[slot]) step.last_uses.push_back(slot);
      is_used_later[slot] = true;
    };
    for (Edge edge : nodes[number].inputs) use(Slot(edge));
    for (size_t i = 0; i < nodes[number].types.size(); ++i) use(Slot({number, i}));
  }
  std::ranges::reverse(steps_);
}

void FunctionBody::CheckInputs(const Call& call) const {
  for (size_t i = 0; i < input_count; ++i) {
    const PartialShape& declared = nodes[i].shapes[0];
    if (!declared.has_rank() || call.inputs[i]->dtype() == DType::kResource) continue;
    declared.CheckAdmits(call.inputs[i]->shape(), Concat("input '", nodes[i].notes.name, "'"));
  }
}

Shapes FunctionBody::InferShapes(const Call& call) const {
  CheckInputs(call);
  Shapes shapes;
  for (Edge edge : outputs) shapes.push_back(nodes[edge.node].shapes[edge.index]);
  return shapes;
}

Tensors FunctionBody::Run(const Call& call) const {
  CheckInputs(call);
  Tensors slots(first_slots_.back()), inputs;
  std::ranges::copy(call.inputs, slots.begin());
  for (const Step& step : steps_) {
    RunScope::CheckBetweenNodes(call.context->options().is_interrupted);
    for (Edge edge : nodes[step.node].inputs) inputs.push_back(slots[Slot(edge)]);
    std::ranges::move(RunNode(nodes[step.node], inputs, call), slots.begin() + Slot({step.node}));
    inputs.clear();
    for (size_t slot : step.last_uses) slots[slot] = {};
  }
  Tensors results;
  for (Edge edge : outputs) results.push_back(slots[Slot(edge)]);
  return results;
}

OpDefRef MakeFunction(FunctionDefinition definition) {
  if (definition.name.empty()) throw InvalidArgument("a function needs a name");
  OpDef def = {.name = definition.name, .inputs = {}, .outputs = {}, .attrs = {}};
  DeclareArguments(definition, def);
  for (const Node& node : definition.nodes) {
    def.is_stateful |= node.def->is_stateful;
    if (node.attrs.has_symbols()) DeclareSymbols(node, def.attrs);
  }
  def.body = std::make_shared<const FunctionBody>(std::move(definition));
  return std::make_shared<const OpDef>(std::move(def));
}

}  // namespace axletree
