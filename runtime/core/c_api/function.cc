#include <memory>
#include <vector>

#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

std::vector<ArgDef> NumberedArgs(const char* prefix, std::span<const ax_dtype> types) {
  std::vector<ArgDef> args;
  for (DType type : ParseDTypes(types)) {
    args.push_back({.name = Concat(prefix, args.size()), .fixed_type = type});
  }
  return args;
}

void ThrowIfFailed(ax_status* status) {
  if (status == nullptr) return;
  const std::unique_ptr<ax_status, decltype(&ax_status_delete)> owned(status, ax_status_delete);
  // Callers take "unavailable" to mean that a connection failed and that they may try again.
  const ax_code code = ax_status_code(status);
  throw Error(code == AX_UNAVAILABLE ? AX_INTERNAL : code, ax_status_message(status));
}

void Deliver(const Tensors& results, Outputs outputs) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].get() == nullptr) throw Error(AX_INTERNAL, Concat("output", i, " is missing"));
    if (results[i]->dtype() != outputs[i].dtype()) {
      throw Error(AX_INTERNAL, Concat("output", i, " is ", results[i]->dtype(), ", declared ",
                                      outputs[i].dtype()));
    }
    outputs[i] = results[i]->Await();
  }
}

struct CallbackKernel {
  ax_function_fn callback;
  std::shared_ptr<void> state;

  void operator()(const Call& call, Outputs outputs) const {
    std::vector<ax_tensor*> inputs;
    for (const TensorRef& input : call.inputs) inputs.push_back(ToHandle(input.get()));
    std::vector<ax_tensor*> slots(outputs.size());
    Tensors results;
    results.reserve(slots.size());  // Now, so that taking ownership below cannot fail.
    auto& context = static_cast<ax_context&>(call.context);
    ax_status* status = callback(state.get(), &context, inputs.data(), slots.data());
    for (ax_tensor* slot : slots) results.push_back(TensorRef::Adopt(FromHandle(slot)));
    ThrowIfFailed(status);
    Deliver(results, outputs);
  }
};

}  // namespace

ax_status* ax_function_from_callback(const char* name, const ax_dtype* input_types,
                                     size_t num_inputs, const ax_dtype* output_types,
                                     size_t num_outputs, ax_function_fn callback,
                                     ax_release_fn release, void* state, ax_function** function) {
  return Guard([&] {
    const std::shared_ptr<void> owner = OwnState(release, state);
    ax_function*& result = Result(function, "function");
    if (*NonNull(name, "name") == '\0') throw InvalidArgument("a function needs a name");
    result = new ax_function{std::make_shared<const OpDef>(OpDef{
        .name = name,
        .inputs = NumberedArgs("input", Span(input_types, num_inputs, "input_types")),
        .outputs = NumberedArgs("output", Span(output_types, num_outputs, "output_types")),
        .attrs = {},
        .shape_rule = nullptr,
        .kernel = CallbackKernel{NonNull(callback, "callback"), owner},
    })};
  });
}

void ax_function_delete(ax_function* function) { delete function; }

ax_status* ax_context_add_function(ax_context* context, const ax_function* function) {
  return Guard(
      [&] { NonNull(context, "context")->AddFunction(NonNull(function, "function")->def); });
}

ax_status* ax_context_remove_function(ax_context* context, const char* name) {
  return Guard([&] { NonNull(context, "context")->RemoveFunction(NonNull(name, "name")); });
}
