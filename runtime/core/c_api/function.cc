#include <memory>
#include <vector>

#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

std::vector<ArgDef> NumberedArgs(const char* prefix, const TypeList& types) {
  std::vector<ArgDef> args;
  for (DType type : types)
    args.push_back({.name = Concat(prefix, args.size()), .fixed_type = type});
  return args;
}

struct Callback {
  Tensors operator()(const Call& call) const {
    auto* context = static_cast<ax_context*>(call.context);
    try {
      return CollectOutputs(call.inputs, output_types, [&](ax_tensor** inputs, ax_tensor** slots) {
        return callback(state.get(), context, inputs, slots);
      });
    } catch (const Error& error) {
      // Callers take "unavailable" to mean that a connection failed and that they may try again.
      throw Error(error.code() == AX_UNAVAILABLE ? AX_INTERNAL : error.code(), error.what());
    }
  }

  ax_function_fn callback;
  std::shared_ptr<void> state;
  TypeList output_types;
};

const OpDefRef& DefOf(const ax_function* function, const char* name = "function") {
  return NonNull(function, name)->def;
}

ax_function* NewHandle(const OpDefRef& def) { return def ? new ax_function{def} : nullptr; }

ax_status* DescribeArgument(const ax_function* function, std::vector<ArgDef> OpDef::* side,
                            size_t index, const char** name, ax_dtype* dtype) {
  return Guard([&] {
    const ArgDef& arg = At(*DefOf(function).*side, index, "argument");
    *NonNull(name, "name") = arg.name.c_str();
    *NonNull(dtype, "dtype") = static_cast<ax_dtype>(arg.fixed_type);
  });
}

}  // namespace

ax_status* ax_function_from_callback(const char* name, const ax_dtype* input_types,
                                     size_t num_inputs, const ax_dtype* output_types,
                                     size_t num_outputs, ax_function_fn callback,
                                     ax_release_fn release, void* state, ax_function** function) {
  return Guard([&] {
    const std::shared_ptr<void> owner = OwnState(release, state);
    ax_function*& result = Result(function, "function");
    if (*NonNull(name, "name") == '\0') throw InvalidArgument("a function needs a name");
    const TypeList outputs = ParseDTypes(Span(output_types, num_outputs, "output_types"));
    result = NewHandle(std::make_shared<const OpDef>(OpDef{
        .name = name,
        .inputs = NumberedArgs("input", ParseDTypes(Span(input_types, num_inputs, "input_types"))),
        .outputs = NumberedArgs("output", outputs),
        .attrs = {},
        .is_stateful = true,
        .callback = Callback{NonNull(callback, "callback"), owner, outputs},
    }));
  });
}

void ax_function_delete(ax_function* function) { delete function; }

ax_status* ax_context_add_function(ax_context* context, const ax_function* function) {
  return Guard([&] { NonNull(context, "context")->library().Add(DefOf(function)); });
}

ax_status* ax_context_add_gradient(ax_context* context, const ax_function* function,
                                   const ax_function* gradient) {
  return Guard([&] {
    NonNull(context, "context")->library().Add(DefOf(function), DefOf(gradient, "gradient"));
  });
}

ax_status* ax_context_remove_function(ax_context* context, const char* name) {
  return Guard([&] { NonNull(context, "context")->library().Remove(NonNull(name, "name")); });
}

ax_status* ax_context_functions(const ax_context* context, ax_function** functions, size_t capacity,
                                size_t* count) {
  return Produce(count, "count", [&] {
    std::ranges::fill(Span(functions, capacity, "functions"), nullptr);
    const std::vector<OpDefRef> all = NonNull(context, "context")->library().functions();
    for (size_t i = 0; i < std::min(capacity, all.size()); ++i) functions[i] = NewHandle(all[i]);
    return all.size();
  });
}

ax_status* ax_op_new_call(ax_context* context, const ax_function* function, ax_op** op) {
  return Produce(op, "op",
                 [&] { return new ax_op(*NonNull(context, "context"), DefOf(function)); });
}

ax_status* ax_op_function(const ax_op* op, ax_function** function) {
  return Produce(function, "function", [&] {
    return NonNull(op, "op")->def()->is_function() ? NewHandle(op->def()) : nullptr;
  });
}

ax_status* ax_op_gradient(const ax_op* op, ax_function** gradient) {
  return Produce(gradient, "gradient", [&] {
    return WithSubject(NonNull(op, "op")->name(), [&] { return NewHandle(op->Gradient()); });
  });
}

ax_status* ax_function_name(const ax_function* function, const char** name) {
  return Produce(name, "name", [&] { return DefOf(function)->name.c_str(); });
}

ax_status* ax_function_is_stateful(const ax_function* function, bool* is_stateful) {
  return Produce(is_stateful, "is_stateful", [&] { return DefOf(function)->is_stateful; });
}

ax_status* ax_function_arity(const ax_function* function, size_t* num_inputs, size_t* num_outputs) {
  return Guard([&] {
    *NonNull(num_inputs, "num_inputs") = DefOf(function)->inputs.size();
    *NonNull(num_outputs, "num_outputs") = DefOf(function)->outputs.size();
  });
}

ax_status* ax_function_input_at(const ax_function* function, size_t index, const char** name,
                                ax_dtype* dtype) {
  return DescribeArgument(function, &OpDef::inputs, index, name, dtype);
}

ax_status* ax_function_output_at(const ax_function* function, size_t index, const char** name,
                                 ax_dtype* dtype) {
  return DescribeArgument(function, &OpDef::outputs, index, name, dtype);
}
