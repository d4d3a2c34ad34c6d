// Ops that branch or loop. Each holds its functions as tensors of their serialised bytes, so it is
// saved, optimised and sent to a worker like any other op.

#include <map>

#include "runtime/core/context.h"
#include "runtime/core/function.h"
#include "runtime/core/ops/declare.h"
#include "runtime/core/run_scope.h"
#include "runtime/core/wire/function.h"
#include "runtime/kernels/copy.h"

namespace axletree {
namespace {

// Reading and running one recurses into those within it.
constexpr int kMostNestedBlocks = 16;

OpDefRef Parse(const Array& bytes) {
  thread_local int depth = 0;
  struct Level {
    ~Level() { --depth; }
  } level;
  if (++depth > kMostNestedBlocks)
    throw InvalidArgument("branches and loops nest deeper than the limit of ", kMostNestedBlocks);
  OpDefRef function = wire::ParseFunction({bytes.data<char>(), bytes.size_in_bytes()});
  if (function->is_stateful || !function->attrs.empty()) {
    throw InvalidArgument("function '", function->name, "' is stateful, or has a symbol");
  }
  return function;
}

// A function that one of the op's attributes holds, and that is called with all of the op's
// operands.
class Block {
 public:
  Block(const Call& call, const char* name)
      : call_(call), function_(Find(call.attrs.Get<Array>(name))) {}

  // Checks its signature, and gives what is known of its outputs.
  Shapes Check(TensorSpan operands, const TypeList& types) const {
    return WithSubject(function_->name, [&] {
      const Call call = {no_attrs_, operands};
      if (function_->CheckTypes(call) != types)
        throw InvalidArgument("its outputs have the wrong types");
      return function_->InferShapes(call, types.size());
    });
  }

  Tensors Run(TensorSpan operands) const {
    RunScope::CheckBetweenNodes(call_.context->options().is_interrupted);
    return function_->body->Run({no_attrs_, operands, call_.context, call_.device});
  }

 private:
  // Each thread reads a function once for as long as its bytes live.
  static OpDefRef Find(const Array& bytes) {
    thread_local std::map<const void*, std::pair<std::weak_ptr<const void>, OpDefRef>> known;
    const auto found = known.find(bytes.data<void>());
    if (found != known.end() && !found->second.first.expired()) return found->second.second;
    std::erase_if(known, [](const auto& entry) { return entry.second.first.expired(); });
    const OpDefRef function = Parse(bytes);
    known[bytes.data<void>()] = {bytes.lifetime(), function};
    return function;
  }

  const Call& call_;
  const OpDefRef function_;
  const Attrs no_attrs_{{}};
};

bool IsTrue(const TensorRef& predicate) {
  PartialShape(Shape()).CheckAdmits(predicate->shape(), "the predicate");
  return bool(*predicate->array().data<Bool>());
}

// What two shapes agree on.
PartialShape Either(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank() || a.lengths().size() != b.lengths().size()) return {};
  Shape shape = a.lengths();
  for (size_t i = 0; i < shape.size(); ++i)
    shape[i] = shape[i] == b.lengths()[i] ? shape[i] : kUnknown;
  return shape;
}

Shapes BranchShapes(const Call& call) {
  PartialShape(Shape()).CheckAdmits(call.inputs[0]->shape(), "the predicate");
  const TypeList& types = call.attrs.Get<TypeList>("U");
  Shapes shapes = Block(call, "then").Check(call.inputs.subspan(1), types);
  const Shapes others = Block(call, "else").Check(call.inputs.subspan(1), types);
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = Either(shapes[i], others[i]);
  return shapes;
}

void Branch(const Call& call, Outputs out) {
  const Tensors results =
      Block(call, IsTrue(call.inputs[0]) ? "then" : "else").Run(call.inputs.subspan(1));
  for (size_t i = 0; i < out.size(); ++i) out[i] = results[i]->array();
}

Shape Stacked(int64_t count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

Shapes LoopShapes(const Call& call) {
  PartialShape(Shape()).CheckAdmits(Block(call, "condition").Check(call.inputs, {DType::kBool})[0],
                                    "the condition");
  Shapes shapes = Block(call, "body").Check(call.inputs, call.attrs.Get<TypeList>("T"));
  for (size_t i = 0; i < shapes.size(); ++i) {
    const PartialShape initial = call.inputs[i]->shape();
    initial.CheckAdmits(shapes[i], Concat("the body's result ", i));
    const bool stacks = call.attrs.Get<bool>("history") && initial.has_rank();
    shapes[i] = stacks ? Stacked(kUnknown, initial.lengths()) : initial;
  }
  return shapes;
}

void Loop(const Call& call, Outputs out) {
  const Block condition(call, "condition"), body(call, "body");
  const bool keeps_history = call.attrs.Get<bool>("history");
  std::vector<std::vector<Array>> history(out.size());
  Tensors operands(call.inputs.begin(), call.inputs.end());
  while (true) {
    for (size_t i = 0; keeps_history && i < out.size(); ++i) {
      history[i]
          .emplace_back(out[i].dtype(), Stacked(1, call.shape(i)))
          .ShareElements(operands[i]->array());
    }
    if (!IsTrue(condition.Run(operands)[0])) break;
    std::ranges::move(body.Run(operands), operands.begin());
    for (size_t i = 0; i < out.size(); ++i) {
      if (operands[i]->lengths() == call.shape(i)) continue;
      throw InvalidArgument("the body's result ", i, " has shape ", operands[i]->shape(),
                            ", expected ", FormatShape(call.shape(i)));
    }
  }
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = keeps_history ? Array(out[i].dtype(), Stacked(history[i].size(), call.shape(i)))
                           : operands[i]->array();
    if (keeps_history) kernels::Concatenate(history[i], 0, out[i]);
  }
}

// The gradient is itself a branch or a loop, which only a tape can build.
Values NoRule(const Backward&) {
  throw Error(AX_UNIMPLEMENTED, "only a tape in Python can differentiate a branch or a loop");
}

ArgDef List(const char* name, const char* types) { return {.name = name, .types_attr = types}; }

}  // namespace

void AddControlFlowOps(OpDefs& ops) {
  const AttrDef t = {"T", AX_ATTR_TYPE_LIST}, u = {"U", AX_ATTR_TYPE_LIST};
  ops.push_back(AnyRank({
      .name = "cond",
      .inputs = {FixedArg("predicate", DType::kBool), List("inputs", "T")},
      .outputs = {List("outputs", "U")},
      .attrs = {t, u, {"then", AX_ATTR_TENSOR}, {"else", AX_ATTR_TENSOR}},
      .shape_rule = BranchShapes,
      .kernel = Branch,
      .gradient = NoRule,
  }));
  ops.push_back(AnyRank({
      .name = "while_loop",
      .inputs = {List("state", "T"), List("others", "U")},
      .outputs = {List("outputs", "T")},
      .attrs = {t,
                u,
                {"condition", AX_ATTR_TENSOR},
                {"body", AX_ATTR_TENSOR},
                {"history", AX_ATTR_BOOL, false}},
      .shape_rule = LoopShapes,
      .kernel = Loop,
      .gradient = NoRule,
  }));
}

}  // namespace axletree
