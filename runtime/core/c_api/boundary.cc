#include "runtime/core/c_api/boundary.h"

namespace axletree::c_api {

void RefuseNull(const char* name) { throw InvalidArgument("argument '", name, "' is null"); }

TensorRef Share(const ax_tensor* tensor, const char* name) {
  return TensorRef::Share(*FromHandle(NonNull(tensor, name)));
}

Tensors ShareAll(ax_tensor* const* tensors, size_t count, const char* name) {
  Tensors shared;
  for (ax_tensor* tensor : Span(tensors, count, name)) {
    if (tensor == nullptr) throw InvalidArgument("'", name, "[", shared.size(), "]' is null");
    shared.push_back(Share(tensor, name));
  }
  return shared;
}

std::vector<Edge> EdgesOf(const Graph& graph, ax_tensor* const* tensors, size_t count,
                          const char* name) {
  std::vector<Edge> edges;
  for (const TensorRef& tensor : ShareAll(tensors, count, name)) {
    edges.push_back(WithSubject(name, [&] { return graph.Source(*tensor); }));
  }
  return edges;
}

const Array& ElementsOf(const ax_tensor* tensor, const char* name) {
  const Array& array = FromHandle(NonNull(tensor, name))->array();
  if (array.dtype() == DType::kResource) throw InvalidArgument("a resource has no data");
  return array;
}

PartialShape ReadShape(ax_partial_shape given) {
  if (given.rank < 0) return {};
  CheckRank(given.rank);
  const ShapeView lengths = Span(given.lengths, given.rank, "lengths");
  PartialShape shape = Shape(lengths.begin(), lengths.end());
  shape.Check();
  return shape;
}

ax_partial_shape ViewOf(const PartialShape& shape) {
  return {shape.has_rank() ? std::ssize(shape.lengths()) : -1, shape.lengths().data()};
}

const std::shared_ptr<Graph>& GraphOf(const ax_context* graph) {
  if (NonNull(graph, "graph")->graph() == nullptr) {
    throw InvalidArgument("the context runs its ops at once, and is not a graph");
  }
  return graph->graph();
}

std::string& EmptyBuffer(ax_buffer* buffer, const char* name) {
  if (!NonNull(buffer, name)->bytes.empty()) throw InvalidArgument("'", name, "' is not empty");
  return buffer->bytes;
}

void ThrowIfFailed(ax_status* status) {
  if (status == nullptr) return;
  const std::unique_ptr<ax_status, decltype(&ax_status_delete)> owned(status, ax_status_delete);
  throw Error(ax_status_code(status), ax_status_message(status));
}

Tensors CollectOutputs(TensorSpan inputs, const TypeList& types,
                       FunctionRef<ax_status*(ax_tensor**, ax_tensor**)> fill) {
  std::vector<ax_tensor*> handles, slots(types.size());
  for (const TensorRef& input : inputs) handles.push_back(ToHandle(input.get()));
  Tensors outputs(slots.size());  // Now, so that taking ownership below cannot fail.
  ax_status* status = fill(handles.data(), slots.data());
  for (size_t i = 0; i < slots.size(); ++i) outputs[i] = TensorRef::Adopt(FromHandle(slots[i]));
  ThrowIfFailed(status);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto fault = [&](const auto&... text) {
      return Error(AX_INTERNAL, Concat("output", i, " is ", text...));
    };
    if (outputs[i].get() == nullptr) throw fault("missing");
    if (outputs[i]->traced() != nullptr) throw fault("traced");
    if (outputs[i]->dtype() != types[i]) throw fault(outputs[i]->dtype(), ", declared ", types[i]);
    outputs[i] = TensorRef::Share(outputs[i]->Await());
  }
  return outputs;
}

}  // namespace axletree::c_api

using namespace axletree::c_api;

ax_status* ax_buffer_new(ax_buffer** buffer) {
  return Produce(buffer, "buffer", [] { return new ax_buffer; });
}

void ax_buffer_delete(ax_buffer* buffer) { delete buffer; }

ax_status* ax_buffer_append(ax_buffer* buffer, const void* data, size_t size) {
  return Guard([&] { NonNull(buffer, "buffer")->bytes += Bytes(data, size, "data"); });
}

ax_status* ax_buffer_data(const ax_buffer* buffer, const void** data, size_t* size) {
  return Guard([&] {
    *NonNull(data, "data") = NonNull(buffer, "buffer")->bytes.data();
    *NonNull(size, "size") = buffer->bytes.size();
  });
}
