#include <string>

#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

// One op for each kind of attribute.
std::vector<Op> Samples(ax_context* context) {
  const Op sum = NewOp(context, "sum", {Matrix()});
  const int64_t axis = -2;
  REQUIRE_OK(ax_op_set_attr_int_list(sum, "axes", &axis, 1));
  REQUIRE_OK(ax_op_set_attr_bool(sum, "keepdims", true));
  REQUIRE_OK(ax_op_set_device(sum, "/device:CPU:0"));
  const Op add_n = NewOp(context, "add_n");
  REQUIRE_OK(AddList(add_n, {Float(1), Float(2)}));
  const Op identity_n = NewOp(context, "identity_n");
  REQUIRE_OK(AddList(identity_n, {Int(1), Matrix()}));
  return {sum, add_n, identity_n};
}

std::string Serialize(const ax_op* op) {
  size_t size = 0;
  REQUIRE_OK(ax_op_serialize_attrs(op, nullptr, 0, &size));
  std::string bytes(size, '\0');
  REQUIRE_OK(ax_op_serialize_attrs(op, bytes.data(), size, &size));
  return bytes;
}

ax_status* Parse(ax_op* op, const std::string& bytes) {
  return ax_op_parse_attrs(op, bytes.data(), bytes.size());
}

ax_status* CloneAttr(const ax_op* from, ax_op* to, const char* name, ax_attr_kind kind) {
  if (kind == AX_ATTR_BOOL)
    return ax_op_set_attr_bool(to, name, Attr(ax_op_get_attr_bool, from, name));
  if (kind == AX_ATTR_INT)
    return ax_op_set_attr_int(to, name, Attr(ax_op_get_attr_int, from, name));
  if (kind == AX_ATTR_TYPE)
    return ax_op_set_attr_type(to, name, Attr(ax_op_get_attr_type, from, name));
  if (kind == AX_ATTR_INT_LIST) {
    const Ints ints = Attr(ax_op_get_attr_int_list, from, name);
    return ax_op_set_attr_int_list(to, name, ints.data(), ints.size());
  }
  const Types types = Attr(ax_op_get_attr_type_list, from, name);
  return ax_op_set_attr_type_list(to, name, types.data(), types.size());
}

void CloneInputs(const Op& from, ax_op* to) {
  for (size_t i = 0; i < Query(ax_op_input_count, from); ++i) {
    ax_tensor* input = nullptr;
    REQUIRE_OK(ax_op_input_at(from, i, &input));
    REQUIRE_OK(ax_op_add_input(to, input));
  }
}

void CheckSameResult(ax_op* a, ax_op* b) {
  const Tensor expected = ExecuteAll(a).back();
  const Tensor actual = ExecuteAll(b).back();
  CHECK(ShapeOf(actual) == ShapeOf(expected));
  CHECK(Values(actual) == Values(expected));
}

TEST_CASE("an op can be cloned from what it reads back") {
  const Context context = NewContext();
  for (const Op& op : Samples(context)) {
    const Op clone = NewOp(context, Query(ax_op_name, op));
    REQUIRE_OK(ax_op_set_device(clone, Query(ax_op_device, op)));
    for (size_t i = 0; i < Query(ax_op_attr_count, op); ++i) {
      const char* name = nullptr;
      ax_attr_kind kind = 0;
      REQUIRE_OK(ax_op_attr_at(op, i, &name, &kind));
      REQUIRE_OK(CloneAttr(op, clone, name, kind));
    }
    CloneInputs(op, clone);
    CHECK(std::string(Query(ax_op_device, clone)) == Query(ax_op_device, op));
    CheckSameResult(op, clone);
  }
}

TEST_CASE("reading back past the end is out of range") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative", {Float(1)});
  ax_tensor* input = nullptr;
  const char* name = nullptr;
  ax_attr_kind kind = 0;
  CHECK_FAILS(ax_op_input_at(op, 1, &input), AX_OUT_OF_RANGE, "no input 1");
  CHECK_FAILS(ax_op_attr_at(op, 1, &name, &kind), AX_OUT_OF_RANGE, "no attribute 1");
}

TEST_CASE("an attribute has a declared name, kind and perhaps a default") {
  const Context context = NewContext();
  const Op op = NewOp(context, "sum");
  ax_dtype type = 0;
  CHECK_FALSE(Attr(ax_op_get_attr_bool, op, "keepdims"));
  CHECK_FAILS(ax_op_get_attr_type(op, "T", &type), AX_FAILED_PRECONDITION, "'T' is not set");
  CHECK_FAILS(ax_op_set_attr_int(op, "axis", 0), AX_INVALID_ARGUMENT, "sum: there is no attribute");
  CHECK_FAILS(ax_op_set_attr_int(op, "axes", 0), AX_INVALID_ARGUMENT, "list of ints, not an int");
  CHECK_FAILS(ax_op_set_attr_type(op, "T", 0), AX_INVALID_ARGUMENT, "0 is not an element type");
}

TEST_CASE("copying attributes adds missing ones and never overwrites") {
  const Context context = NewContext();
  const Op op = NewOp(context, "max", {Int(1)});
  REQUIRE_OK(ax_op_copy_attrs(op, Samples(context)[0]));
  CHECK(Attr(ax_op_get_attr_type, op, "T") == AX_INT64);
  CHECK(Attr(ax_op_get_attr_int_list, op, "axes") == Ints{-2});
  CHECK(Attr(ax_op_get_attr_bool, op, "keepdims"));
}

TEST_CASE("copying attributes skips undeclared ones and refuses another kind") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative");
  CHECK_FAILS(ax_op_copy_attrs(op, Samples(context)[2]), AX_INVALID_ARGUMENT, "list of types");
  REQUIRE_OK(ax_op_copy_attrs(op, Samples(context)[0]));
  CHECK(Query(ax_op_attr_count, op) == 1);
}

TEST_CASE("attributes survive serialisation") {
  const Context context = NewContext();
  for (const Op& op : Samples(context)) {
    const Op restored = NewOp(context, Query(ax_op_name, op));
    REQUIRE_OK(Parse(restored, Serialize(op)));
    CHECK(Serialize(restored) == Serialize(op));
    CloneInputs(op, restored);
    CheckSameResult(op, restored);
  }
}

TEST_CASE("empty lists and extreme numbers survive serialisation") {
  const Context context = NewContext();
  for (const Ints& axes : {Ints{}, Ints{INT64_MIN, 0, INT64_MAX}}) {
    const Op op = NewOp(context, "sum");
    const Op restored = NewOp(context, "sum");
    REQUIRE_OK(ax_op_set_attr_int_list(op, "axes", axes.data(), axes.size()));
    REQUIRE_OK(Parse(restored, Serialize(op)));
    CHECK(Attr(ax_op_get_attr_int_list, restored, "axes") == axes);
  }
}

// Version 1 of the format. Every later release must read these bytes.
const std::string kTypeIsFloat32 = "\x0a\x08\x0a\x01T\x10\x03\x1a\x01\x02";
const std::string kAxesIsMinusTwo =
    "\x0a\x0b\x0a\x04"
    "axes\x10\x04\x1a\x01\x03";
const std::string kKeepdimsIsTrue = "\x0a\x0f\x0a\x08keepdims\x10\x01\x1a\x01\x02";
const std::string kVersionOne = "\x10\x01";
const std::string kSumAttrs = kTypeIsFloat32 + kAxesIsMinusTwo + kKeepdimsIsTrue + kVersionOne;

TEST_CASE("the serialised form is fixed") {
  const Context context = NewContext();
  CHECK(Serialize(Samples(context)[0]) == kSumAttrs);
  const Op op = NewOp(context, "sum", {Int(1)});
  const std::string unknown_field = "\x78\x05";
  REQUIRE_OK(Parse(op, kSumAttrs + unknown_field));
  CHECK(Attr(ax_op_get_attr_int_list, op, "axes") == Ints{-2});
  CHECK(Attr(ax_op_get_attr_type, op, "T") == AX_INT64);
}

TEST_CASE("too small a buffer is refused, with the size it needs") {
  const Context context = NewContext();
  char buffer[4];
  size_t size = 0;
  CHECK_FAILS(ax_op_serialize_attrs(Samples(context)[0], buffer, sizeof(buffer), &size),
              AX_INVALID_ARGUMENT, "got 4");
  CHECK(size == kSumAttrs.size());
}

TEST_CASE("corrupt attributes are refused and change nothing") {
  const Context context = NewContext();
  const Op op = NewOp(context, "sum");
  for (size_t size = 0; size < kSumAttrs.size(); ++size) {
    CHECK_FAILS(Parse(op, kSumAttrs.substr(0, size)), AX_INVALID_ARGUMENT, "cannot read");
  }
  const std::pair<std::string, const char*> entries[] = {
      {"\x0a\x08\x0a\x01T\x10\x03\x1a\x01\x7e", "63 is not an element type"},
      {"\x0a\x08\x0a\x01T\x10\x63\x1a\x01\x02", "99 is not a kind"},
      {"\x0a\x08\x0a\x01T\x10\x01\x1a\x01\x04", "2 is not a bool"},
      {"\x0a\x05\x0a\x01T\x10\x03", "expected one value, got 0"},
      {"\x0a\x08\x0a\x01\xff\x10\x03\x1a\x01\x02", "UTF-8"},
      {"\x0a\x08\x0a\x01X\x10\x03\x1a\x01\x02", "no attribute 'X'"},
      {kAxesIsMinusTwo, "'axes' is given twice"},
  };
  for (const auto& [entry, reason] : entries) {
    CHECK_FAILS(Parse(op, kAxesIsMinusTwo + entry + kVersionOne), AX_INVALID_ARGUMENT, reason);
  }
  CHECK_FAILS(Parse(op, kTypeIsFloat32 + "\x10\x02"), AX_UNIMPLEMENTED, "version 2");
  CHECK(Query(ax_op_attr_count, op) == 0);
}

TEST_CASE("any one damaged byte either reads or is refused whole") {
  const Context context = NewContext();
  for (size_t change = 0; change < 256 * kSumAttrs.size(); ++change) {
    std::string bytes = kSumAttrs;
    bytes[change / 256] = static_cast<char>(change);
    const Op op = NewOp(context, "sum");
    const ax_code code = Outcome(Parse(op, bytes)).code;
    if (code == AX_OK) continue;
    CHECK((code == AX_INVALID_ARGUMENT || code == AX_UNIMPLEMENTED));
    CHECK(Query(ax_op_attr_count, op) == 0);
  }
}

}  // namespace

}  // namespace axletree::testing
