#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

Op MismatchedMatmul(ax_context* context) {
  return NewOp(context, "matmul", {Matrix(), FloatTensor({3, 1}, {1, 2, 3})});
}

void CheckStillWorks(ax_context* context) {
  CHECK(Values(Execute(NewOp(context, "add", {Float(1), Float(2)}))) == Floats{3});
  REQUIRE_OK(ax_context_wait(context));
}

TEST_CASE("mismatched element types fail at the execute call") {
  const Context context = NewContext(EachMode());
  CHECK_FAILS(TryExecute(NewOp(context, "add", {Float(1), Int(2)})), AX_INVALID_ARGUMENT,
              "add: input 'x2' is int64, expected float32");
  const Op list = NewOp(context, "add_n");
  REQUIRE_OK(AddList(list, {Float(1), Int(2)}));
  CHECK_FAILS(TryExecute(list), AX_INVALID_ARGUMENT, "'inputs[1]' is int64");
  CHECK_FAILS(TryExecute(NewOp(context, "divide", {Int(1), Int(2)})), AX_INVALID_ARGUMENT,
              "divide: int64 is not supported; expected one of float32, float64");
  CheckStillWorks(context);
}

TEST_CASE("a synchronous kernel failure is reported by the call and affects nothing later") {
  const Context context = NewContext();
  CHECK_FAILS(TryExecute(MismatchedMatmul(context)), AX_INVALID_ARGUMENT,
              "matmul: cannot multiply shapes [2, 2] and [3, 1]");
  CHECK_FAILS(TryExecute(NewOp(context, "floor_divide", {Int(7), Int(0)})), AX_INVALID_ARGUMENT,
              "floor_divide: integer division of 7 by zero");
  const Op list = NewOp(context, "add_n");
  REQUIRE_OK(AddList(list, {Matrix(), Float(1)}));
  CHECK_FAILS(TryExecute(list), AX_INVALID_ARGUMENT, "input 1 has shape [], expected [2, 2]");
  CheckStillWorks(context);
}

TEST_CASE("an asynchronous kernel failure is reported later, and lasts until it is cleared") {
  const Context context = NewContext(Mode::kAsync);
  const Tensor failed = Execute(MismatchedMatmul(context));
  CHECK(Query(ax_tensor_dtype, failed) == AX_FLOAT32);
  CHECK_FAILS(TryRead(failed), AX_INVALID_ARGUMENT, "matmul");
  CHECK_FAILS(ax_context_wait(context), AX_INVALID_ARGUMENT, "matmul");
  CHECK_FAILS(TryExecute(NewOp(context, "abs", {Float(1)})), AX_INVALID_ARGUMENT, "matmul");
  REQUIRE_OK(ax_context_clear_error(context));
  CheckStillWorks(context);
  CHECK_FAILS(TryRead(failed), AX_INVALID_ARGUMENT, "matmul");
}

TEST_CASE("a failed input passes on its own error") {
  const Tensor failed = Execute(MismatchedMatmul(NewContext(Mode::kAsync)));
  const Context context = NewContext();
  CHECK(Outcome(TryExecute(NewOp(context, "abs", {failed}))).message.starts_with("matmul: "));
}

}  // namespace

}  // namespace axletree::testing
