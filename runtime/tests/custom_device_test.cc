// What only C can get wrong. The rules of placement are tested from Python.

#include "runtime/tests/graphs.h"

namespace axletree::testing {
namespace {

constexpr const char* kName = "/job:localhost/replica:0/task:0/device:BOX:0";

struct Counts {
  int destroyed = 0, released = 0;
  std::vector<std::string> executed;
};

// A tensor of the device holds an ordinary one.
struct Box {
  Tensor inner;
  Counts* counts;
};

const ax_custom_tensor kBox = {
    sizeof(ax_custom_tensor),
    [](void* box) { ++std::unique_ptr<Box>(static_cast<Box*>(box))->counts->released; },
    [](void* box, size_t* rank) -> ax_status* {
      return *rank = ShapeOf(static_cast<Box*>(box)->inner).size(), nullptr;
    },
    [](void* box, size_t axis, int64_t* length) -> ax_status* {
      return *length = ShapeOf(static_cast<Box*>(box)->inner)[axis], nullptr;
    },
    [](void*, ax_buffer* summary) { return ax_buffer_append(summary, "boxed", 5); },
};

Tensor Unbox(ax_tensor* tensor) {
  void* box = nullptr;
  REQUIRE_OK(ax_tensor_custom_data(tensor, &kBox, &box));
  return box ? static_cast<Box*>(box)->inner : Tensor(ax_tensor_retain(tensor), ax_tensor_release);
}

ax_status* CopyIn(void* counts, ax_context* context, ax_tensor* tensor, ax_tensor** copy) {
  Box* box = new Box{Unbox(tensor), static_cast<Counts*>(counts)};
  return ax_tensor_new_custom(context, kName, AX_FLOAT32, &kBox, box, copy);
}

ax_status* Run(void* counts, ax_context* context, const ax_op* op, ax_tensor** outputs, size_t) {
  const char *name = nullptr, *device = nullptr;
  ax_tensor* input = nullptr;
  REQUIRE_OK(ax_op_name(op, &name));
  REQUIRE_OK(ax_op_device(op, &device));
  REQUIRE_OK(ax_op_input_at(op, 0, &input));
  static_cast<Counts*>(counts)->executed.push_back(name + ("@" + std::string(device)));
  return CopyIn(counts, context, Apply(context, name, {Unbox(input)}), outputs);
}

ax_custom_device Record() {
  ax_custom_device record = {};
  record.struct_size = sizeof(record);
  record.version = AX_CUSTOM_DEVICE_VERSION;
  record.destroy = [](void* counts) { ++static_cast<Counts*>(counts)->destroyed; };
  record.copy_in = CopyIn;
  record.copy_out = [](void*, ax_tensor* tensor, ax_tensor** copy) -> ax_status* {
    return *copy = ax_tensor_retain(Unbox(tensor)), nullptr;
  };
  record.execute = Run;
  return record;
}

TEST_CASE("a custom device copies, executes, and lives as long as its tensors") {
  Counts counts;
  Context context = NewContext(EachMode());
  const ax_custom_device record = Record();
  REQUIRE_OK(ax_context_add_device(context, kName, &record, &counts));
  Tensor result = Apply(context, "negative", {CopyTo(context, Matrix(), "/device:BOX:0")});
  const Buffer summary = NewBuffer();
  REQUIRE_OK(ax_tensor_summary(result, summary));
  CHECK(
      (DeviceOf(result) == kName && ShapeOf(result) == Ints{2, 2} && BytesOf(summary) == "boxed"));
  ax_tensor *member = result, *packed = nullptr;
  CHECK_FAILS(ax_tensor_pack(context, &member, 1, &packed), AX_UNIMPLEMENTED, "cannot pack");
  context = {};
  CHECK(Values(result) == Floats{-1, -2, -3, -4});
  CHECK(counts.executed == std::vector<std::string>{"negative@"});
  CHECK((counts.released == 1 && counts.destroyed == 0));
  result = {};
  CHECK((counts.released == 2 && counts.destroyed == 1));
}

TEST_CASE("state and data are released even if they are refused") {
  Counts counts;
  const Context context = NewContext();
  ax_custom_device record = Record();
  const auto add = [&](const char* name) {
    return ax_context_add_device(context, name, &record, &counts);
  };
  CHECK_FAILS(add("/device:BOX:0"), AX_INVALID_ARGUMENT, "needs a job");
  record.execute = nullptr;
  CHECK_FAILS(add(kName), AX_INVALID_ARGUMENT, "'execute'");
  record.version = 2;
  CHECK_FAILS(add(kName), AX_FAILED_PRECONDITION, "version 2");
  ax_tensor* tensor = nullptr;
  CHECK_FAILS(CopyIn(&counts, context, Float(1), &tensor), AX_INVALID_ARGUMENT, "unknown device");
  CHECK((counts.destroyed == 3 && counts.released == 1));
}

TEST_CASE("an op's device is replaced, and reads back in canonical form") {
  const Context context = NewContext();
  const Op op = NewOp(context, "negative", {Float(1)});
  REQUIRE_OK(ax_op_set_device(op, "/job:worker"));
  REQUIRE_OK(ax_op_set_device(op, "/device:GPU"));
  CHECK(std::string(Query(ax_op_device, op)) == "/device:GPU:*");
  REQUIRE_OK(ax_op_set_device(op, ""));
  CHECK(std::string(Query(ax_op_device, op)).empty());
}

TEST_CASE("a cancelled op fails in the call, in either mode") {
  const Context context = NewContext(EachMode());
  const auto cancellation = Make(ax_cancellation_delete, ax_cancellation_new);
  const Op op = NewOp(context, "negative", {Float(1)});
  REQUIRE_OK(ax_op_set_cancellation(op, cancellation));
  CHECK(ax_tensor_is_ready(Execute(op)));
  REQUIRE_OK(ax_cancellation_cancel(cancellation));
  CHECK_FAILS(TryExecute(op), AX_CANCELLED, "cancelled");
}

}  // namespace

}  // namespace axletree::testing
