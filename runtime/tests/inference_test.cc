#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

using LengthQuery = ax_status* (*)(const ax_op*, const char*, int64_t*);

int64_t Length(LengthQuery query, const ax_op* op, const char* name, ax_code expected = AX_OK) {
  int64_t length = 0;
  CHECK(Outcome(query(op, name, &length)).code == expected);
  return length;
}

TEST_CASE("a type attribute is inferred from an input") {
  const Context context = NewContext();
  CHECK(Attr(ax_op_get_attr_type, NewOp(context, "add", {Int(1)}), "T") == AX_INT64);
}

TEST_CASE("inference leaves a set attribute alone") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative");
  REQUIRE_OK(ax_op_set_attr_type(op, "T", AX_FLOAT32));
  REQUIRE_OK(ax_op_add_input(op, Int(1)));
  CHECK_FAILS(TryExecute(op), AX_INVALID_ARGUMENT, "'x' is int64, expected float32");
}

TEST_CASE("a list added in one call gives its length and type") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "add_n");
  REQUIRE_OK(AddList(op, {Float(1), Float(2), Float(4)}));
  CHECK(Attr(ax_op_get_attr_int, op, "N") == 3);
  CHECK(Attr(ax_op_get_attr_type, op, "T") == AX_FLOAT32);
  CHECK(Values(Execute(op)) == Floats{7});
}

TEST_CASE("a mixed list added in one call gives its types") {
  const Context context = NewContext(EachMode());
  const Op op = NewOp(context, "identity_n");
  REQUIRE_OK(AddList(op, {Float(1), Int(2)}));
  CHECK(Attr(ax_op_get_attr_type_list, op, "T") == Types{AX_FLOAT32, AX_INT64});
  const std::vector<Tensor> outputs = ExecuteAll(op);
  REQUIRE(outputs.size() == 2);
  CHECK(Values(outputs[0]) == Floats{1});
  CHECK(Values<int64_t>(outputs[1]) == Ints{2});
}

TEST_CASE("adding a list's members one at a time turns inference off") {
  const Context context = NewContext();
  const Op op = NewOp(context, "add_n", {Float(1), Float(2)});
  REQUIRE_OK(AddList(op, {Float(4)}));
  CHECK(Query(ax_op_attr_count, op) == 0);
  CHECK_FAILS(TryExecute(op), AX_INVALID_ARGUMENT, "'T' is not set");
  REQUIRE_OK(ax_op_set_attr_type(op, "T", AX_FLOAT32));
  REQUIRE_OK(ax_op_set_attr_int(op, "N", 3));
  CHECK(Values(Execute(op)) == Floats{7});
}

TEST_CASE("a list must have its declared length") {
  const Context context = NewContext();
  const Op op = NewOp(context, "add_n");
  CHECK_FAILS(AddList(op, {}), AX_INVALID_ARGUMENT, "at least one");
  REQUIRE_OK(AddList(op, {Float(1), Float(2)}));
  for (int64_t length : Ints{-1, 0, 1, 3, INT64_MAX}) {
    REQUIRE_OK(ax_op_set_attr_int(op, "N", length));
    CHECK_FAILS(TryExecute(op), AX_INVALID_ARGUMENT, std::to_string(length).c_str());
  }
}

TEST_CASE("a list is refused where one tensor is expected") {
  const Context context = NewContext();
  CHECK_FAILS(AddList(NewOp(context, "add"), {Float(1)}), AX_INVALID_ARGUMENT, "not a list");
}

TEST_CASE("a length is known once the attributes determine it") {
  const Context context = NewContext();
  const Op mixed = NewOp(context, "identity_n");
  CHECK(Length(ax_op_input_length, mixed, "inputs", AX_FAILED_PRECONDITION) == -1);
  CHECK(Length(ax_op_output_length, mixed, "outputs", AX_FAILED_PRECONDITION) == -1);
  REQUIRE_OK(AddList(mixed, {Float(1), Int(2)}));
  CHECK(Length(ax_op_input_length, mixed, "inputs") == 2);
  CHECK(Length(ax_op_output_length, mixed, "outputs") == 2);

  const Op uniform = NewOp(context, "add_n");
  CHECK(Length(ax_op_input_length, uniform, "inputs", AX_FAILED_PRECONDITION) == -1);
  CHECK(Length(ax_op_output_length, uniform, "out") == 1);
  REQUIRE_OK(ax_op_set_attr_int(uniform, "N", 5));
  CHECK(Length(ax_op_input_length, uniform, "inputs") == 5);
}

TEST_CASE("the length of an unknown name is an invalid argument") {
  const Context context = NewContext();
  const Op op = NewOp(context, "add");
  CHECK(Length(ax_op_input_length, op, "out", AX_INVALID_ARGUMENT) == -1);
  CHECK(Length(ax_op_output_length, op, "x1", AX_INVALID_ARGUMENT) == -1);
}

}  // namespace

}  // namespace axletree::testing
