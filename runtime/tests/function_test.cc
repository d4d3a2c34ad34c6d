#include <functional>
#include <future>

#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

using Function = Owned<ax_function>;
using Body = std::function<ax_status*(ax_context*, ax_tensor* input, ax_tensor** output)>;

// From one float32 tensor to another.
ax_status* TryNewFunction(const char* name, Body body, ax_function** function) {
  const auto call = [](void* state, ax_context* context, ax_tensor* const* in, ax_tensor** out) {
    return (*static_cast<Body*>(state))(context, in[0], out);
  };
  const auto release = [](void* state) { delete static_cast<Body*>(state); };
  const ax_dtype type = AX_FLOAT32;
  return ax_function_from_callback(name, &type, 1, &type, 1, call, release, new Body(body),
                                   function);
}

Function NewFunction(const char* name, Body body) {
  ax_function* function = nullptr;
  REQUIRE_OK(TryNewFunction(name, body, &function));
  return {function, ax_function_delete};
}

ax_status* CallWithBody(ax_context* context, Body body) {
  REQUIRE_OK(ax_context_add_function(context, NewFunction("f", body)));
  ax_status* status = TryExecute(NewOp(context, "f", {Float(1)}));
  REQUIRE_OK(ax_context_remove_function(context, "f"));
  return status != nullptr ? status : ax_context_wait(context);
}

ax_status* Twice(ax_context* context, ax_tensor* input, ax_tensor** output) {
  const Tensor x(ax_tensor_retain(input), ax_tensor_release);
  size_t count = 0;
  return ax_op_execute(NewOp(context, "add", {x, x}), output, 1, &count);
}

TEST_CASE("a registered function is called by name like a primitive") {
  const Context context = NewContext(EachMode());
  REQUIRE_OK(ax_context_add_function(context, NewFunction("twice", Twice)));
  CHECK(Values(Execute(NewOp(context, "twice", {Matrix()}))) == Floats{2, 4, 6, 8});
  CHECK_FAILS(TryExecute(NewOp(context, "twice", {Int(1)})), AX_INVALID_ARGUMENT,
              "twice: input 'input0' is int64, expected float32");
  ax_op* op = nullptr;
  CHECK_FAILS(ax_op_new(NewContext(), "twice", &op), AX_NOT_FOUND, "twice");
}

TEST_CASE("a name belongs to one function, which hides a primitive until it is removed") {
  const Context context = NewContext();
  const Function function = NewFunction("abs", Twice);
  REQUIRE_OK(ax_context_add_function(context, function));
  REQUIRE_OK(ax_context_add_function(context, function));
  CHECK_FAILS(ax_context_add_function(context, NewFunction("abs", Twice)), AX_ALREADY_EXISTS,
              "abs");
  CHECK(Values(Execute(NewOp(context, "abs", {Float(-1)}))) == Floats{-2});
  REQUIRE_OK(ax_context_remove_function(context, "abs"));
  CHECK(Values(Execute(NewOp(context, "abs", {Float(-1)}))) == Floats{1});
  CHECK_FAILS(ax_context_remove_function(context, "abs"), AX_NOT_FOUND, "abs");
}

TEST_CASE("a function's state lives as long as an op names it") {
  const Context context = NewContext();
  const auto witness = std::make_shared<int>();
  const auto body = [witness = witness](auto... args) { return Twice(args...); };
  const auto holders_before = witness.use_count();
  REQUIRE_OK(ax_context_add_function(context, NewFunction("twice", body)));
  Op op = NewOp(context, "twice", {Float(2)});
  REQUIRE_OK(ax_context_remove_function(context, "twice"));
  CHECK(Values(Execute(op)) == Floats{4});
  op.reset();
  ax_function* nameless = nullptr;
  CHECK_FAILS(TryNewFunction("", body, &nameless), AX_INVALID_ARGUMENT, "needs a name");
  CHECK(witness.use_count() == holders_before);
}

TEST_CASE("a function's failure reaches the caller") {
  const auto failing_with = [](ax_code code) {
    return [code](auto...) { return ax_status_new(code, "no luck"); };
  };
  const Mode mode = EachMode();
  CHECK_FAILS(CallWithBody(NewContext(mode), failing_with(AX_CANCELLED)), AX_CANCELLED,
              "f: no luck");
  CHECK_FAILS(CallWithBody(NewContext(mode), failing_with(AX_UNAVAILABLE)), AX_INTERNAL, "no luck");
}

TEST_CASE("a function must deliver what it declared") {
  const Context context = NewContext();
  const auto nothing = [](auto...) -> ax_status* { return nullptr; };
  const auto integer = [](ax_context*, ax_tensor*, ax_tensor** output) -> ax_status* {
    *output = ax_tensor_retain(Int(1));
    return nullptr;
  };
  CHECK_FAILS(CallWithBody(context, nothing), AX_INTERNAL, "output0 is missing");
  CHECK_FAILS(CallWithBody(context, integer), AX_INTERNAL, "output0 is int64, declared float32");
}

TEST_CASE("a function cannot wait for the asynchronous context that runs it") {
  const auto wait = [](ax_context* context, auto...) { return ax_context_wait(context); };
  CHECK_FAILS(CallWithBody(NewContext(Mode::kAsync), wait), AX_FAILED_PRECONDITION, "cannot wait");
}

TEST_CASE("asynchronous ops return before they run, and run in order") {
  const Context context = NewContext(Mode::kAsync);
  std::promise<void> gate;
  const auto gated = [opened = gate.get_future().share()](auto... args) {
    opened.wait();
    return Twice(args...);
  };
  REQUIRE_OK(ax_context_add_function(context, NewFunction("gated", gated)));
  const Tensor four = Execute(NewOp(context, "gated", {Float(2)}));
  const Tensor five = Execute(NewOp(context, "add", {four, Float(1)}));
  const Tensor failed = Execute(NewOp(context, "matmul", {five, five}));
  const Tensor queued_behind = Execute(NewOp(context, "abs", {Float(1)}));
  gate.set_value();
  CHECK(Values(five) == Floats{5});
  CHECK_FAILS(TryRead(queued_behind), AX_INVALID_ARGUMENT, "matmul");
}

}  // namespace

}  // namespace axletree::testing
