#include <random>

#include "runtime/tests/graphs.h"

namespace axletree::testing {
namespace {

// It has a call, a gradient, a stack, a constant and several kinds of attribute.
Function Model() {
  const Context inner = NewGraph(), graph = NewGraph();
  const Tensor a = Placeholder(inner, {-1, 2});
  const Function callee = ToFunction(inner, "callee", {a}, {Apply(inner, "softmax", {a})});
  REQUIRE_OK(ax_context_add_gradient(graph, callee, callee));
  const Tensor x = Placeholder(graph, {-1, 2});
  const Op product = NewOp(graph, "matmul", {x, Constant(graph, Matrix())});
  REQUIRE_OK(ax_op_add_frame(product, {"model.c", 7, "build"}));
  const Tensor shares = Execute(NewCall(graph, callee, {Execute(product)}));
  const Op slice = NewOp(graph, "slice", {shares});
  for (const char* name : {"starts", "stops", "steps"}) {
    REQUIRE_OK(ax_op_set_attr_int_list(slice, name, Ints{0}.data(), 1));
  }
  const Op take = NewOp(graph, "take", {Execute(slice), Constant(graph, Int(1))});
  REQUIRE_OK(ax_op_set_attr_int(take, "axis", 0));
  return ToFunction(graph, "model", {x}, {Execute(take)});
}

void AppendVarint(std::string& bytes, uint64_t number) {
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  bytes += static_cast<char>(number);
}

// The envelope of docs/runtime-formats.md, written independently.
std::string Seal(const std::string& library, uint64_t version) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : library) hash = (hash ^ byte) * 0x100000001b3;
  std::string bytes = "\x0a";
  AppendVarint(bytes, library.size());
  AppendVarint(bytes += library + "\x10", hash + version);
  AppendVarint(bytes += "\x18", version);
  return bytes;
}

std::string Unseal(const std::string& saved) {
  return saved.substr(3, (saved[1] & 127) + 128 * saved[2]);
}

ax_status* TryParse(const std::string& bytes, ax_function** function) {
  return ax_function_parse(bytes.data(), bytes.size(), function);
}

TEST_CASE("a function is parsed, registered and called by name") {
  const Context context = NewContext(EachMode());
  const std::string saved = Serialize(Model());
  const Function function = Make(ax_function_delete, TryParse, saved);
  CHECK(Serialize(function) == saved);
  REQUIRE_OK(ax_context_add_function(context, function));
  CHECK(Values(Apply(context, "model", {FloatTensor({1, 2}, {0, 0})})) == Floats{0.5});
}

TEST_CASE("a newer format is told apart from damage") {
  const std::string saved = Serialize(Model());
  REQUIRE(Seal(Unseal(saved), 1) == saved);
  ax_function* function = nullptr;
  CHECK_FAILS(TryParse(Seal(Unseal(saved), 2), &function), AX_UNIMPLEMENTED, "version 2");
  for (size_t size = 0; size < saved.size(); ++size) {
    CHECK_FAILS(TryParse(saved.substr(0, size), &function), AX_INVALID_ARGUMENT, "cannot read");
  }
}

TEST_CASE("damage under a right checksum is refused, or gives a function that is safe to run") {
  const Context context = NewContext();
  const std::string library = Unseal(Serialize(Model()));
  std::mt19937 random(1);
  int accepted = 0;
  for (int attempt = 0; attempt < 4000; ++attempt) {
    std::string damaged = library;
    for (int n = 0; n <= attempt % 2; ++n) damaged[random() % damaged.size()] = random() % 12;
    ax_function* function = nullptr;
    const ax_code code = Outcome(TryParse(Seal(damaged, 1), &function)).code;
    REQUIRE((code == AX_OK || code == AX_INVALID_ARGUMENT || code == AX_UNIMPLEMENTED));
    if (code != AX_OK) continue;
    ++accepted;
    const Op call = NewCall(context, Function(function, ax_function_delete), {});
    Outcome(ax_op_add_input(call, Matrix()));
    REQUIRE(Outcome(TryExecute(call)).code != AX_INTERNAL);
  }
  CHECK(accepted > 100);
}

TEST_CASE("a node's error shows its stack") {
  const Context graph = NewGraph(), context = NewContext();
  const Tensor x = Placeholder(graph, {-1, -1});
  const Op square = NewOp(graph, "matmul", {x, x});
  REQUIRE_OK(ax_op_set_node_name(square, "square"));
  REQUIRE_OK(ax_op_add_frame(square, {"model.c", 7, "build"}));
  const Function function = ToFunction(graph, "f", {x}, {Execute(square)});
  CHECK_FAILS(TryExecute(NewCall(context, function, {FloatTensor({1, 2}, {1, 2})})),
              AX_INVALID_ARGUMENT,
              "'square', made at (most recent call last):\n  File \"model.c\", line 7, in build");
}

TEST_CASE("what does not exist cannot be part of a function") {
  const Context graph = NewGraph();
  const Tensor x = Placeholder(graph);
  ax_function* function = nullptr;
  ax_tensor* output = nullptr;
  CHECK_FAILS(TryToFunction(graph, "f", {x, {}}, {}, &function), AX_INVALID_ARGUMENT,
              "'inputs[1]' is null");
  CHECK_FAILS(ax_graph_output(graph, 0, 1, &output), AX_OUT_OF_RANGE, "has no output 1");
  CHECK_FAILS(TryToFunction(graph, "f", {x}, {Float(1)}, &function), AX_UNIMPLEMENTED, "traced");
  CHECK_FAILS(TryToFunction(NewGraph(), "f", {x}, {}, &function), AX_INVALID_ARGUMENT,
              "another graph");
  CHECK_FAILS(TryToFunction(NewContext(), "f", {}, {}, &function), AX_INVALID_ARGUMENT,
              "not a graph");
  CHECK_FAILS(ax_context_add_function(graph, nullptr), AX_INVALID_ARGUMENT, "null");
}

TEST_CASE("functions nest 64 deep and no deeper") {
  Function function;
  for (int depth = 1; depth <= 65; ++depth) {
    const Context graph = NewGraph();
    const Tensor x = Placeholder(graph);
    const Tensor y = function ? Execute(NewCall(graph, function, {x})) : Apply(graph, "abs", {x});
    ax_function* refused = nullptr;
    if (depth <= 64) function = ToFunction(graph, "f", {x}, {y});
    if (depth > 64) {
      CHECK_FAILS(TryToFunction(graph, "f", {x}, {y}, &refused), AX_INVALID_ARGUMENT, "of 64");
    }
  }
  const Context context = NewContext();
  const Function parsed = Make(ax_function_delete, TryParse, Serialize(function));
  CHECK(Values(Execute(NewCall(context, parsed, {Float(-2)}))) == Floats{2});
}

TEST_CASE("unavailable from a kernel inside a function becomes internal") {
  const auto fail = [](void*, ax_context*, ax_tensor* const*, ax_tensor**) {
    return ax_status_new(AX_UNAVAILABLE, "down");
  };
  const ax_dtype type = AX_FLOAT32;
  const Function callback = Make(ax_function_delete, ax_function_from_callback, "fail", nullptr, 0,
                                 &type, 1, +fail, nullptr, nullptr);
  const Context graph = NewGraph(), context = NewContext();
  const Function outer = ToFunction(graph, "f", {}, {Execute(NewCall(graph, callback, {}))});
  CHECK_FAILS(TryExecute(NewCall(context, outer, {})), AX_INTERNAL, "down");
  CHECK_FAILS(ax_function_serialize(outer, NewBuffer()), AX_INVALID_ARGUMENT, "callback");
}

TEST_CASE("a primitive has a gradient function") {
  const Context context = NewContext();
  const Function gradient =
      Make(ax_function_delete, ax_op_gradient, NewOp(context, "multiply", {Matrix(), Float(3)}));
  const Tensors results = ExecuteAll(NewCall(context, gradient, {Matrix(), Float(3), Matrix()}));
  CHECK(Values(results.at(0)) == Floats{3, 6, 9, 12});
  CHECK(Values(results.at(1)) == Floats{30});
}

TEST_CASE("a negative rank is unknown, entry by entry, and impossible lengths are refused") {
  const Context graph = NewGraph();
  const Op op = NewOp(graph, "ensure_shapes");
  const auto* unreadable = reinterpret_cast<const int64_t*>(8);
  const Ints lengths = {2, -1}, too_low = {-2}, too_large = {int64_t{1} << 62, 4};
  const ax_partial_shape given[] = {{-5, unreadable}, {0, nullptr}, {2, lengths.data()}};
  REQUIRE_OK(ax_op_set_attr_shape_list(op, "shapes", given, 3));
  ax_partial_shape read[3];
  size_t count = 0;
  REQUIRE_OK(ax_op_get_attr_shape_list(op, "shapes", read, 3, &count));
  CHECK(Ints{read[0].rank, read[1].rank, read[2].rank} == Ints{-1, 0, 2});
  CHECK(Ints(read[2].lengths, read[2].lengths + 2) == lengths);
  for (const Ints& bad : {too_low, too_large}) {
    const ax_partial_shape shape = {std::ssize(bad), bad.data()};
    CHECK_FAILS(ax_op_set_attr_shape_list(op, "shapes", &shape, 1), AX_INVALID_ARGUMENT, "shape");
  }
}

TEST_CASE("a stored shape cannot have both an unknown rank and lengths") {
  const Context graph = NewGraph();
  const char bytes[] = "\x0a\x0e\x0a\x05shape\x10\x08\x2a\x03\x0a\x01\x04\x10\x01";
  CHECK_FAILS(ax_op_parse_attrs(NewOp(graph, "placeholder"), bytes, sizeof(bytes) - 1),
              AX_INVALID_ARGUMENT, "unknown rank has lengths");
}

}  // namespace

}  // namespace axletree::testing
