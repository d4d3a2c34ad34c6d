#include "runtime/tests/handles.h"

namespace axletree::testing {
namespace {

TEST_CASE("the library has the version of its headers") {
  CHECK(ax_abi_version() == AX_ABI_VERSION);
}

TEST_CASE("success is the null status") {
  CHECK(ax_status_new(AX_OK, "ignored") == nullptr);
  CHECK(ax_status_code(nullptr) == AX_OK);
  CHECK(std::string(ax_status_message(nullptr)).empty());
}

TEST_CASE("a status keeps its code and message") {
  CHECK_FAILS(ax_status_new(AX_CANCELLED, "stopped"), AX_CANCELLED, "stopped");
  CHECK(Outcome(ax_status_new(AX_CANCELLED, nullptr)).message.empty());
}

TEST_CASE("null can be deleted") {
  ax_op_delete(nullptr);
  ax_function_delete(nullptr);
  ax_context_options_delete(nullptr);
  ax_tensor_release(ax_tensor_retain(nullptr));
  CHECK(ax_context_delete(nullptr) == nullptr);
}

// Calls with a valid first argument, or a null one, and zero for each of the rest.
template <class First, class... Rest>
ax_status* WithZeros(ax_status* (*function)(First, Rest...), std::type_identity_t<First> first) {
  return function(first, Rest{}...);
}

void CheckRefusesNull(auto first, auto... functions) {
  for (ax_status* status : {WithZeros(functions, first)...}) {
    CHECK_FAILS(status, AX_INVALID_ARGUMENT, "is null");
  }
}

TEST_CASE("a null argument gives a status") {
  const Context context = NewContext();
  const Op op = NewOp(context, "sum");
  const Tensor tensor = Float(1);
  for (ax_op* first : {op.get(), static_cast<ax_op*>(nullptr)}) {
    CheckRefusesNull(
        first, ax_op_reset, ax_op_name, ax_op_device, ax_op_add_input, ax_op_input_count,
        ax_op_input_at, ax_op_input_length, ax_op_output_length, ax_op_execute, ax_op_set_attr_bool,
        ax_op_set_attr_int, ax_op_set_attr_int_list, ax_op_set_attr_type_list, ax_op_get_attr_bool,
        ax_op_get_attr_int, ax_op_get_attr_type, ax_op_get_attr_int_list, ax_op_get_attr_type_list,
        ax_op_attr_count, ax_op_copy_attrs, ax_op_serialize_attrs);
  }
  for (ax_context* first : {context.get(), static_cast<ax_context*>(nullptr)}) {
    CheckRefusesNull(first, ax_op_new, ax_context_add_function, ax_context_remove_function);
  }
  for (ax_tensor* first : {tensor.get(), static_cast<ax_tensor*>(nullptr)}) {
    CheckRefusesNull(first, ax_tensor_dtype, ax_tensor_shape, ax_tensor_data);
  }
  CheckRefusesNull(AX_FLOAT32, ax_tensor_new, ax_tensor_wrap);
  CheckRefusesNull(nullptr, ax_context_options_new, ax_context_options_set_async, ax_context_new,
                   ax_context_wait, ax_context_clear_error, ax_function_from_callback,
                   ax_op_set_device, ax_op_add_input_list, ax_op_set_attr_type, ax_op_attr_at,
                   ax_op_parse_attrs);
}

}  // namespace

}  // namespace axletree::testing
