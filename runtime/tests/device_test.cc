#include <set>
#include <thread>

#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

using DeviceList = Owned<ax_device_list>;

DeviceList List(ax_context* context) {
  return Make(ax_device_list_delete, ax_context_list_devices, context);
}

TEST_CASE("a device list is a snapshot that outlives its context") {
  const DeviceList list = List(NewContext(Mode::kSync, 3));
  REQUIRE(Query(ax_device_list_count, list) == 3);
  std::set<uint64_t> incarnations = {0};
  for (size_t i = 0; i < 3; ++i) {
    const char *name = nullptr, *type = nullptr;
    int64_t memory = 0;
    uint64_t incarnation = 0;
    REQUIRE_OK(ax_device_list_name(list, i, &name));
    REQUIRE_OK(ax_device_list_type(list, i, &type));
    REQUIRE_OK(ax_device_list_memory(list, i, &memory));
    REQUIRE_OK(ax_device_list_incarnation(list, i, &incarnation));
    CHECK(name == "/job:localhost/replica:0/task:0/device:CPU:" + std::to_string(i));
    CHECK(std::string(type) == "CPU");
    CHECK(memory > 0);
    CHECK(incarnations.insert(incarnation).second);
  }
}

TEST_CASE("an index beyond a device list gives an error and a fixed value") {
  const DeviceList list = List(NewContext());
  const char *name = "", *type = "";
  int64_t memory = 5;
  uint64_t incarnation = 5;
  CHECK_FAILS(ax_device_list_name(list, 1, &name), AX_OUT_OF_RANGE, "no device 1 among 1");
  CHECK_FAILS(ax_device_list_type(list, -1, &type), AX_OUT_OF_RANGE, "no device");
  CHECK_FAILS(ax_device_list_memory(list, 1, &memory), AX_OUT_OF_RANGE, "no device");
  CHECK_FAILS(ax_device_list_incarnation(list, 1, &incarnation), AX_OUT_OF_RANGE, "no device");
  CHECK((name == nullptr && type == nullptr && memory == -1 && incarnation == 0));
}

TEST_CASE("a copy keeps its bytes, and an unknown device leaves the context usable") {
  const Context context = NewContext(EachMode(), 2);
  ax_tensor* copy = nullptr;
  CHECK_FAILS(ax_tensor_copy_to_device(Matrix(), context, "/device:GPU:0", &copy),
              AX_INVALID_ARGUMENT, "/device:GPU:0");
  const Tensor there = CopyTo(context, Execute(NewOp(context, "abs", {Matrix()})), "/cpu:1");
  CHECK(DeviceOf(there).ends_with("CPU:1"));
  CHECK(Values(CopyTo(context, there, "/cpu:0")) == Floats{1, 2, 3, 4});
}

TEST_CASE("a thread can override the copy policy") {
  const Context context = NewContext(EachMode(), 2, AX_COPY_EXPLICIT);
  const std::vector<Tensor> apart = {Float(1), CopyTo(context, Float(2), "/cpu:1")};
  std::jthread([&] {
    REQUIRE_OK(ax_context_set_thread_copy_policy(context, AX_COPY_AUTOMATIC));
    CHECK(Values(Execute(NewOp(context, "add", apart))) == Floats{3});
  }).join();
  CHECK_FAILS(TryExecute(NewOp(context, "add", apart)), AX_INVALID_ARGUMENT, "an input is on");
  CHECK_FAILS(ax_context_set_thread_copy_policy(context, 7), AX_INVALID_ARGUMENT, "7");
}

}  // namespace

}  // namespace axletree::testing
