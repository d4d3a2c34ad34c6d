#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

ax_status* ax_graph_new(ax_context** graph) {
  return Produce(graph, "graph", [] { return new ax_context({}, std::make_shared<Graph>()); });
}

ax_status* ax_op_set_node_name(ax_op* op, const char* name) {
  return GuardOp(op, [&](Operation& self) { self.notes().name = NonNull(name, "name"); });
}

ax_status* ax_op_add_control_input(ax_op* op, size_t node) {
  return GuardOp(op, [&](Operation& self) { self.notes().control_inputs.push_back(node); });
}

ax_status* ax_op_add_frame(ax_op* op, ax_frame frame) {
  return GuardOp(op, [&](Operation& self) {
    self.notes().stack.emplace_back(NonNull(frame.file, "file"), frame.line,
                                    NonNull(frame.function, "function"));
  });
}

ax_status* ax_op_node_name(const ax_op* op, const char** name) {
  return Produce(name, "name", [&] { return NonNull(op, "op")->notes().name.c_str(); });
}

ax_status* ax_op_control_inputs(const ax_op* op, const size_t** nodes, size_t* count) {
  return GuardOp(op, [&](const Operation& self) {
    *NonNull(nodes, "nodes") = self.notes().control_inputs.data();
    *NonNull(count, "count") = self.notes().control_inputs.size();
  });
}

ax_status* ax_op_frame_count(const ax_op* op, size_t* count) {
  return Produce(count, "count", [&] { return NonNull(op, "op")->notes().stack.size(); });
}

ax_status* ax_op_frame_at(const ax_op* op, size_t index, ax_frame* frame) {
  return Produce(frame, "frame", [&] {
    const auto& [file, line, function] = At(NonNull(op, "op")->notes().stack, index, "frame");
    return ax_frame{file.c_str(), line, function.c_str()};
  });
}

ax_status* ax_op_node(const ax_op* op, size_t* node) {
  return Produce(node, "node", [&] { return NonNull(op, "op")->node(); });
}

ax_status* ax_op_output_count(const ax_op* op, size_t* count) {
  return GuardOp(
      op, [&](const Operation& self) { *NonNull(count, "count") = self.OutputTypes().size(); });
}

ax_status* ax_graph_node_count(const ax_context* graph, size_t* count) {
  return Produce(count, "count", [&] { return GraphOf(graph)->size(); });
}

ax_status* ax_graph_node_at(ax_context* graph, size_t node, ax_op** op) {
  return Produce(op, "op", [&] { return new ax_op(*NonNull(graph, "graph"), node); });
}

ax_status* ax_graph_output(const ax_context* graph, size_t node, size_t index, ax_tensor** tensor) {
  return Produce(tensor, "tensor",
                 [&] { return ToHandle(GraphOf(graph)->Output({node, index}).Detach()); });
}

ax_status* ax_graph_source(const ax_context* graph, const ax_tensor* tensor, size_t* node,
                           size_t* index) {
  return Guard([&] {
    const Edge edge = GraphOf(graph)->Source(*Share(tensor, "tensor"));
    *NonNull(node, "node") = edge.node;
    *NonNull(index, "index") = edge.index;
  });
}
