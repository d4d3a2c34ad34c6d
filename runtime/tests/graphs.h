// Building graphs and functions through the C interface.

#ifndef AXLETREE_TESTS_GRAPHS_H_
#define AXLETREE_TESTS_GRAPHS_H_

#include "runtime/tests/handles.h"

namespace axletree::testing {

using Buffer = Owned<ax_buffer>;
using Function = Owned<ax_function>;
using Tensors = std::vector<Tensor>;

inline Context NewGraph() { return Make(DeleteContext, ax_graph_new); }
inline Buffer NewBuffer() { return Make(ax_buffer_delete, ax_buffer_new); }

inline std::string BytesOf(const ax_buffer* buffer) {
  const void* data = nullptr;
  size_t size = 0;
  REQUIRE_OK(ax_buffer_data(buffer, &data, &size));
  return {static_cast<const char*>(data), size};
}

inline std::vector<ax_tensor*> Bare(const Tensors& tensors) {
  return {tensors.begin(), tensors.end()};
}

// An op that declares a float32 of some shape.
inline Op Declaring(ax_context* graph, const char* name, const Ints& shape = {},
                    const Tensors& inputs = {}) {
  const Op op = NewOp(graph, name, inputs);
  REQUIRE_OK(ax_op_set_attr_type(op, "dtype", AX_FLOAT32));
  REQUIRE_OK(ax_op_set_attr_shape(op, "shape", {std::ssize(shape), shape.data()}));
  return op;
}

inline Tensor Placeholder(ax_context* graph, const Ints& shape = {}) {
  return Execute(Declaring(graph, "placeholder", shape));
}

inline Tensor Constant(ax_context* graph, const Tensor& value) {
  const Op op = NewOp(graph, "constant");
  REQUIRE_OK(ax_op_set_attr_type(op, "dtype", Query(ax_tensor_dtype, value)));
  REQUIRE_OK(ax_op_set_attr_tensor(op, "value", value));
  return Execute(op);
}

inline Tensor Apply(ax_context* context, const char* name, const Tensors& inputs) {
  return Execute(NewOp(context, name, inputs));
}

inline Op NewCall(ax_context* context, const ax_function* function, const Tensors& inputs) {
  const Op op = Make(ax_op_delete, ax_op_new_call, context, function);
  for (const Tensor& input : inputs) REQUIRE_OK(ax_op_add_input(op, input));
  return op;
}

inline ax_status* TryToFunction(ax_context* graph, const char* name, const Tensors& inputs,
                                const Tensors& outputs, ax_function** function) {
  const std::vector<ax_tensor*> ins = Bare(inputs), outs = Bare(outputs);
  ax_function_spec spec = {};
  spec.struct_size = sizeof(spec);
  spec.name = name;
  spec.inputs = ins.data();
  spec.num_inputs = ins.size();
  spec.outputs = outs.data();
  spec.num_outputs = outs.size();
  return ax_graph_to_function(graph, &spec, function);
}

inline Function ToFunction(ax_context* graph, const char* name, const Tensors& inputs,
                           const Tensors& outputs) {
  return Make(ax_function_delete, TryToFunction, graph, name, inputs, outputs);
}

inline std::string Serialize(const ax_function* function) {
  const Buffer buffer = NewBuffer();
  REQUIRE_OK(ax_function_serialize(function, buffer));
  return BytesOf(buffer);
}

}  // namespace axletree::testing

#endif  // AXLETREE_TESTS_GRAPHS_H_
