#include <thread>

#include "runtime/tests/graphs.h"

namespace axletree::testing {
namespace {

TEST_CASE("an op takes inputs and attributes and is executed") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "sum", {Matrix()});
  const int64_t axis = -1;
  REQUIRE_OK(ax_op_set_attr_int_list(op, "axes", &axis, 1));
  REQUIRE_OK(ax_op_set_attr_bool(op, "keepdims", true));
  const Tensor sum = Execute(op);
  CHECK(ShapeOf(sum) == Ints{2, 1});
  CHECK(Values(sum) == Floats{3, 7});
  CHECK(Values(Execute(op)) == Floats{3, 7});
}

TEST_CASE("an unknown op is not found") {
  ax_op* op = nullptr;
  CHECK_FAILS(ax_op_new(NewContext(), "frobnicate", &op), AX_NOT_FOUND, "'frobnicate'");
  CHECK(op == nullptr);
}

TEST_CASE("an op must be deleted before its context") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "negative", {Float(1)});
  CHECK_FAILS(ax_context_delete(context), AX_FAILED_PRECONDITION, "1 op(s)");
  CHECK(Values(Execute(op)) == Floats{-1});
}

TEST_CASE("a reset op is as good as new") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "add_n", {Float(1)});
  REQUIRE_OK(ax_op_set_attr_type(op, "T", AX_FLOAT32));
  REQUIRE_OK(ax_op_set_device(op, "/device:CPU:0"));
  REQUIRE_OK(ax_op_reset(op, "negative"));
  CHECK(Query(ax_op_input_count, op) == 0);
  CHECK(Query(ax_op_attr_count, op) == 0);
  CHECK(std::string(Query(ax_op_device, op)).empty());
  REQUIRE_OK(ax_op_add_input(op, Int(5)));
  CHECK(Values<int64_t>(Execute(op)) == Ints{-5});
}

TEST_CASE("a failed reset changes nothing") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative", {Float(1)});
  CHECK_FAILS(ax_op_reset(op, "frobnicate"), AX_NOT_FOUND, "frobnicate");
  CHECK(Values(Execute(op)) == Floats{-1});
}

TEST_CASE("an op has no control inputs or co-location hints") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative", {Float(1)});
  CHECK_FAILS(ax_op_add_input(op, Float(2)), AX_INVALID_ARGUMENT, "negative: too many inputs");
  CHECK_FAILS(ax_op_set_attr_int(op, "colocate_with", 0), AX_INVALID_ARGUMENT, "no attribute");
}

TEST_CASE("the caller gives room for outputs and learns how many there are") {
  const Context context = NewContext(EachMode());
  const Tensor matrix = Matrix();
  const Op op = NewOp(context, "matmul", {matrix, matrix});
  ax_tensor* outputs[2] = {matrix, matrix};
  size_t count = 0;
  REQUIRE_OK(ax_op_execute(op, outputs, 2, &count));
  REQUIRE(count == 1);
  CHECK(ShapeOf(outputs[0]) == Ints{2, 2});
  CHECK(Values(outputs[0]) == Floats{7, 10, 15, 22});
  CHECK(outputs[1] == nullptr);
  ax_tensor_release(outputs[0]);
}

TEST_CASE("matmul_with_bias takes a matrix, and a bias for each of its rows") {
  const Context context = NewContext();
  const Tensor x = Matrix(), pair = FloatTensor({2}, {10, 20});
  CHECK(Values(Execute(NewOp(context, "matmul_with_bias", {x, x, pair}))) ==
        Floats{15, 31, 21, 45});
  CHECK_FAILS(TryExecute(NewOp(context, "matmul_with_bias", {x, pair, pair})), AX_INVALID_ARGUMENT,
              "the weight");
  CHECK_FAILS(TryExecute(NewOp(context, "matmul_with_bias", {x, x, FloatTensor({1}, {1})})),
              AX_INVALID_ARGUMENT, "the bias");
}

TEST_CASE("a slice that has only starts takes single indices") {
  const Context context = NewContext();
  const Op op = NewOp(context, "slice", {Matrix()});
  REQUIRE_OK(ax_op_set_attr_int_list(op, "starts", Ints{-1}.data(), 1));
  CHECK(Values(Execute(op)) == Floats{3, 4});
  const Function gradient = Make(ax_function_delete, ax_op_gradient, op);
  const Op backward = NewCall(context, gradient, {Matrix(), FloatTensor({2}, {5, 6})});
  CHECK(Values(Execute(backward)) == Floats{0, 0, 5, 6});
  REQUIRE_OK(ax_op_set_attr_int_list(op, "steps", Ints{1}.data(), 1));
  CHECK_FAILS(TryExecute(op), AX_INVALID_ARGUMENT, "differ in length");
}

TEST_CASE("too little room for outputs is refused") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "identity_n");
  REQUIRE_OK(AddList(op, {Float(1), Int(2)}));
  ax_tensor* output = nullptr;
  size_t count = 9;
  CHECK_FAILS(ax_op_execute(op, &output, 1, &count), AX_INVALID_ARGUMENT, "room for 1 of 2");
  CHECK(count == 0);
  CHECK(output == nullptr);
}

TEST_CASE("an incomplete op is refused") {
  const Context context = NewContext(EachMode());
  CHECK_FAILS(TryExecute(NewOp(context, "add", {Float(1)})), AX_INVALID_ARGUMENT, "input 'x2'");
  CHECK_FAILS(TryExecute(NewOp(context, "sum", {Float(1)})), AX_INVALID_ARGUMENT, "'axes'");
}

TEST_CASE("the device reads back as asked for, and in full once chosen") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative", {Float(1)});
  REQUIRE_OK(ax_op_set_device(op, "/device:CPU:0"));
  CHECK_FAILS(ax_op_set_device(op, "cpu!"), AX_INVALID_ARGUMENT, "'cpu!'");
  CHECK(std::string(Query(ax_op_device, op)) == "/device:CPU:0");
  Execute(op);
  CHECK(std::string(Query(ax_op_device, op)) == "/job:localhost/replica:0/task:0/device:CPU:0");
  REQUIRE_OK(ax_op_set_device(op, nullptr));
  CHECK(std::string(Query(ax_op_device, op)).empty());
}

TEST_CASE("threads share a context and its tensors") {
  const Context context = NewContext(EachMode());
  const Tensor one = Int(1);
  std::vector<Tensor> totals(4, one);
  std::vector<std::jthread> threads;
  for (Tensor& total : totals) {
    threads.emplace_back([&] {
      for (int i = 1; i < 500; ++i) total = Execute(NewOp(context, "add", {total, one}));
    });
  }
  threads.clear();
  for (const Tensor& total : totals) CHECK(Values<int64_t>(total) == Ints{500});
}

}  // namespace

}  // namespace axletree::testing
