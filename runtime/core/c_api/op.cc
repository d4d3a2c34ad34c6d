#include <algorithm>

#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

struct ax_cancellation {
  std::shared_ptr<std::atomic<bool>> flag = std::make_shared<std::atomic<bool>>();
};

namespace {

ax_status* QueryLength(const ax_op* op, int64_t (Operation::*query)(std::string_view) const,
                       const char* name, int64_t* length) {
  if (length != nullptr) *length = -1;
  return GuardOp(op, [&](const Operation& self) {
    *NonNull(length, "length") = (self.*query)(NonNull(name, "name"));
  });
}

}  // namespace

ax_status* ax_op_new(ax_context* context, const char* name, ax_op** op) {
  return Produce(op, "op", [&] {
    OpDefRef def = NonNull(context, "context")->library().Find(NonNull(name, "name"));
    return new ax_op(*context, std::move(def));
  });
}

void ax_op_delete(ax_op* op) { delete op; }

ax_status* ax_op_reset(ax_op* op, const char* name) {
  return Guard([&] { NonNull(op, "op")->Reset(NonNull(name, "name")); });
}

ax_status* ax_op_name(const ax_op* op, const char** name) {
  return Guard([&] { *NonNull(name, "name") = NonNull(op, "op")->name().c_str(); });
}

ax_status* ax_op_set_device(ax_op* op, const char* device) {
  return GuardOp(op, [&](Operation& self) { self.SetDevice(device == nullptr ? "" : device); });
}

ax_status* ax_op_device(const ax_op* op, const char** device) {
  return Guard([&] { *NonNull(device, "device") = NonNull(op, "op")->device().c_str(); });
}

ax_status* ax_op_add_input(ax_op* op, ax_tensor* input) {
  return GuardOp(op, [&](Operation& self) { self.AddInput(Share(input, "input")); });
}

ax_status* ax_op_add_input_list(ax_op* op, ax_tensor* const* inputs, size_t count) {
  return GuardOp(op,
                 [&](Operation& self) { self.AddInputList(ShareAll(inputs, count, "inputs")); });
}

ax_status* ax_op_input_count(const ax_op* op, size_t* count) {
  return Guard([&] { *NonNull(count, "count") = NonNull(op, "op")->inputs().size(); });
}

ax_status* ax_op_input_at(const ax_op* op, size_t index, ax_tensor** input) {
  return GuardOp(op, [&](const Operation& self) {
    ax_tensor*& result = Result(input, "input");
    result = ToHandle(At(self.inputs(), index, "input").get());
  });
}

ax_status* ax_op_input_length(const ax_op* op, const char* name, int64_t* length) {
  return QueryLength(op, &Operation::InputLength, name, length);
}

ax_status* ax_op_output_length(const ax_op* op, const char* name, int64_t* length) {
  return QueryLength(op, &Operation::OutputLength, name, length);
}

ax_status* ax_cancellation_new(ax_cancellation** cancellation) {
  return Produce(cancellation, "cancellation", [] { return new ax_cancellation; });
}

void ax_cancellation_delete(ax_cancellation* cancellation) { delete cancellation; }

ax_status* ax_cancellation_cancel(ax_cancellation* cancellation) {
  return Guard([&] { *NonNull(cancellation, "cancellation")->flag = true; });
}

ax_status* ax_op_set_cancellation(ax_op* op, const ax_cancellation* cancellation) {
  return GuardOp(op, [&](Operation& self) {
    self.SetCancellation(NonNull(cancellation, "cancellation")->flag);
  });
}

ax_status* ax_op_execute(ax_op* op, ax_tensor** outputs, size_t capacity, size_t* count) {
  return Guard([&] {
    std::ranges::fill(Span(outputs, capacity, "outputs"), nullptr);
    size_t& produced = Result(count, "count");
    for (TensorRef& output : NonNull(op, "op")->Execute(capacity)) {
      outputs[produced++] = ToHandle(output.Detach());
    }
  });
}
