#include <cstring>

#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

void CountRelease(void* count) { ++*static_cast<int*>(count); }

ax_status* TryNew(ax_dtype dtype, const Ints& shape, const void* data) {
  ax_tensor* tensor = nullptr;
  ax_status* status = ax_tensor_new(dtype, shape.data(), shape.size(), data, nullptr, &tensor);
  ax_tensor_release(tensor);
  return status;
}

TEST_CASE("a new tensor holds a copy") {
  Floats values = {1, 2, 3, 4, 5, 6};
  const Tensor tensor = FloatTensor({2, 3}, values);
  values[0] = 9;
  CHECK(Query(ax_tensor_dtype, tensor) == AX_FLOAT32);
  CHECK(ShapeOf(tensor) == Ints{2, 3});
  CHECK(Values(tensor) == Floats{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a new tensor gathers strided, unaligned memory") {
  const float values[] = {1, 2, 3, 4, 5, 6};
  alignas(float) char bytes[sizeof(values) + 1];
  std::memcpy(bytes + 1, values, sizeof(values));
  const int64_t shape[] = {3, 2};
  const int64_t byte_strides[] = {-4, 12};
  ax_tensor* tensor = nullptr;
  REQUIRE_OK(ax_tensor_new(AX_FLOAT32, shape, 2, bytes + 1 + 8, byte_strides, &tensor));
  CHECK(Values(tensor) == Floats{3, 6, 2, 5, 1, 4});
  ax_tensor_release(tensor);
}

TEST_CASE("a type describes itself") {
  const char* name = nullptr;
  ax_dtype_kind kind = 0;
  size_t size = 0;
  int32_t digits = 0;
  REQUIRE_OK(ax_dtype_describe(AX_BFLOAT16, &name, &kind, &size, &digits));
  CHECK(std::string(name) == "bfloat16");
  CHECK(Ints{kind, int64_t(size), digits} == Ints{AX_KIND_FLOAT, 2, 8});
  CHECK_FAILS(ax_dtype_describe(0, &name, &kind, &size, &digits), AX_INVALID_ARGUMENT, "0 is not");
}

TEST_CASE("merged shapes keep what either knows") {
  const int64_t first[] = {-1, 0, 1}, second[] = {1, -1, 1};
  int64_t room[AX_MAX_RANK];
  ax_partial_shape merged = {};
  REQUIRE_OK(ax_partial_shape_merge({3, first}, {3, second}, room, &merged));
  CHECK(Ints(merged.lengths, merged.lengths + merged.rank) == Ints{1, 0, 1});
  REQUIRE_OK(ax_partial_shape_merge({-1, nullptr}, {-1, nullptr}, room, &merged));
  CHECK(merged.rank < 0);
  CHECK_FAILS(ax_partial_shape_merge({3, first}, {2, second}, room, &merged), AX_INVALID_ARGUMENT,
              "[1, ?]");
}

TEST_CASE("an empty tensor needs no data") {
  CHECK(Values(NewTensor(AX_FLOAT32, {3, 0}, nullptr)).empty());
}

TEST_CASE("a bad description of a tensor is refused") {
  const float value = 0;
  CHECK_FAILS(TryNew(99, {}, &value), AX_INVALID_ARGUMENT, "99 is not an element type");
  CHECK_FAILS(TryNew(AX_FLOAT32, {2, -1}, &value), AX_INVALID_ARGUMENT, "[2, -1]");
  CHECK_FAILS(TryNew(AX_FLOAT32, {1LL << 62}, &value), AX_INVALID_ARGUMENT, "overflows");
  CHECK_FAILS(TryNew(AX_BOOL, {0, 1LL << 40, 1LL << 40}, &value), AX_INVALID_ARGUMENT, "overflows");
  CHECK_FAILS(TryNew(AX_FLOAT32, Ints(AX_MAX_RANK + 1, 1), &value), AX_INVALID_ARGUMENT, "rank 65");
  CHECK_FAILS(TryNew(AX_FLOAT32, {1}, nullptr), AX_INVALID_ARGUMENT, "'data' is null");
}

TEST_CASE("wrapped memory is used in place and released with the last reference") {
  const float value = 7;
  int releases = 0;
  ax_tensor* tensor = nullptr;
  REQUIRE_OK(ax_tensor_wrap(AX_FLOAT32, nullptr, 0, &value, CountRelease, &releases, &tensor));
  const void* data = nullptr;
  size_t size = 0;
  REQUIRE_OK(ax_tensor_data(tensor, &data, &size));
  CHECK(data == &value);
  ax_tensor_release(ax_tensor_retain(tensor));
  CHECK(releases == 0);
  ax_tensor_release(tensor);
  CHECK(releases == 1);
}

TEST_CASE("memory that cannot be wrapped is still released") {
  alignas(float) const char bytes[8] = {};
  int releases = 0;
  ax_tensor* tensor = nullptr;
  CHECK_FAILS(ax_tensor_wrap(AX_FLOAT32, nullptr, 0, bytes + 1, CountRelease, &releases, &tensor),
              AX_INVALID_ARGUMENT, "not aligned");
  CHECK(tensor == nullptr);
  CHECK(releases == 1);
}

TEST_CASE("a tensor outlives its context") {
  const Tensor result = Execute(NewOp(NewContext(EachMode()), "negative", {Float(2)}));
  CHECK(Values(result) == Floats{-2});
}

}  // namespace

}  // namespace axletree::testing
