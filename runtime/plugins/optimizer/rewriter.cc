#include "runtime/plugins/optimizer/rewriter.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/plugins/optimizer/calls.h"

namespace axletree_optimizer {
namespace {

// Folding delays the first run, and all of its results are serialised.
constexpr double kMostElementsOfOneFold = 1 << 14;
constexpr double kMostElementsOfAllFolds = 1 << 20;

struct Value {
  Tensor traced;  // In the new graph.
  Tensor known;   // Null unless it is a constant.
};
using Values = std::vector<Value>;

std::set<std::string> PreservedNodes(const ax_optimizer_job* job) {
  size_t count = 0;
  const auto bytes = Get<size_t>(ax_optimizer_job_list_size, job, AX_PRESERVED_NODES, &count);
  std::vector<const char*> names(count);
  std::vector<char> storage(bytes);
  Check(ax_optimizer_job_list(job, AX_PRESERVED_NODES, names.data(), count, storage.data(), bytes));
  return {names.begin(), names.end()};
}

std::span<const size_t> ControlInputs(const ax_op* op) {
  const size_t* nodes = nullptr;
  const auto count = Get<size_t>(ax_op_control_inputs, op, &nodes);
  return {nodes, count};
}

std::shared_ptr<ax_function> CalleeOf(const ax_op* op) {
  return Make(ax_function_delete, ax_op_function, op);
}

// The same op with the same attributes, in another context.
Op Like(const ax_op* op, ax_context* context, const Values& inputs, Tensor Value::* side) {
  const auto callee = CalleeOf(op);
  const Op copy = callee ? Make(ax_op_delete, ax_op_new_call, context, callee.get())
                         : Make(ax_op_delete, ax_op_new, context, Get<const char*>(ax_op_name, op));
  Check(ax_op_copy_attrs(copy.get(), op));
  for (const Value& input : inputs) Check(ax_op_add_input(copy.get(), (input.*side).get()));
  return copy;
}

std::vector<Tensor> Execute(const Op& op) {
  std::vector<ax_tensor*> slots(Get<size_t>(ax_op_output_count, op.get()));
  Get<size_t>(ax_op_execute, op.get(), slots.data(), slots.size());
  std::vector<Tensor> outputs;
  for (ax_tensor* slot : slots) outputs.emplace_back(slot, ax_tensor_release);
  return outputs;
}

class Rewriter {
 public:
  Rewriter(ax_context* evaluator, const ax_function* function, const ax_optimizer_job* job)
      : evaluator_(evaluator),
        function_(function),
        job_(job),
        old_(Make(DeleteContext, ax_function_graph, function)),
        preserved_(PreservedNodes(job)) {
    for (size_t i = 0, count = Get<size_t>(ax_graph_node_count, old_.get()); i < count; ++i) {
      ops_.push_back(Make(ax_op_delete, ax_graph_node_at, old_.get(), i));
      for (size_t earlier : ControlInputs(ops_.back().get())) {
        preserved_.insert(Get<const char*>(ax_op_node_name, ops_[earlier].get()));
      }
    }
    for (const Op& op : ops_) values_.push_back(Rewrite(op.get()));
  }

  std::shared_ptr<ax_function> Finish() const {
    size_t input_count = 0;
    const auto output_count = Get<size_t>(ax_function_arity, function_, &input_count);
    std::vector<ax_tensor*> inputs, outputs;
    std::vector<const char*> names(output_count);
    for (size_t i = 0; i < input_count; ++i) inputs.push_back(values_[i][0].traced.get());
    for (size_t i = 0, node = 0; i < output_count; ++i) {
      const auto index = Get<size_t>(ax_function_output_source, function_, i, &node);
      outputs.push_back(values_[node][index].traced.get());
      Get<ax_dtype>(ax_function_output_at, function_, i, &names[i]);
    }
    const size_t* old_effects = nullptr;
    std::vector<size_t> effects(Get<size_t>(ax_function_effects, function_, &old_effects));
    for (size_t i = 0; i < effects.size(); ++i) effects[i] = copies_.at(old_effects[i]);

    ax_function_spec spec = {};
    spec.struct_size = sizeof(spec);
    spec.name = Get<const char*>(ax_function_name, function_);
    std::tie(spec.inputs, spec.num_inputs) = std::tuple(inputs.data(), inputs.size());
    std::tie(spec.outputs, spec.num_outputs) = std::tuple(outputs.data(), outputs.size());
    std::tie(spec.effects, spec.num_effects) = std::tuple(effects.data(), effects.size());
    spec.output_names = names.data();
    return Make(ax_function_delete, ax_graph_to_function, new_.get(), &spec);
  }

 private:
  // The op, the callee's fingerprint, the device, the attributes and the inputs.
  using Key = std::tuple<std::string, uint64_t, std::string, std::string, std::vector<ax_tensor*>>;

  Values Rewrite(const ax_op* op) {
    Values inputs;
    for (size_t i = 0, node = 0, count = Get<size_t>(ax_op_input_count, op); i < count; ++i) {
      const ax_tensor* input = Get<ax_tensor*>(ax_op_input_at, op, i);
      const auto index = Get<size_t>(ax_graph_source, old_.get(), input, &node);
      inputs.push_back(values_[node][index]);
    }
    if (!IsFree(op)) return Copy(op, inputs);
    const auto [entry, is_new] = seen_.try_emplace(KeyOf(op, inputs));
    if (is_new) entry->second = Fold(op, inputs);
    if (entry->second.empty()) entry->second = Copy(op, inputs);
    return entry->second;
  }

  // Whether only its values matter.
  bool IsFree(const ax_op* op) const {
    if (preserved_.contains(Get<const char*>(ax_op_node_name, op))) return false;
    if (!ControlInputs(op).empty()) return false;
    if (const auto callee = CalleeOf(op)) return !Get<bool>(ax_function_is_stateful, callee.get());
    const std::string name = Get<const char*>(ax_op_name, op);
    size_t inputs = 0, outputs = 0;
    return name != "placeholder" &&
           !Get<bool>(ax_optimizer_job_signature, job_, name.c_str(), &inputs, &outputs);
  }

  static Key KeyOf(const ax_op* op, const Values& inputs) {
    std::string attrs(Get<size_t>(ax_op_serialize_attrs, op, nullptr, 0), '\0');
    Get<size_t>(ax_op_serialize_attrs, op, attrs.data(), attrs.size());
    std::vector<ax_tensor*> sources;
    for (const Value& input : inputs) sources.push_back(input.traced.get());
    const auto callee = CalleeOf(op);
    return {Get<const char*>(ax_op_name, op),
            callee ? Get<uint64_t>(ax_function_fingerprint, callee.get()) : 0,
            Get<const char*>(ax_op_device, op), std::move(attrs), std::move(sources)};
  }

  // Counts the op's outputs against the limits.
  bool TakeRoomFor(const ax_op* op) {
    double total = 0;
    for (size_t i = 0, count = Get<size_t>(ax_op_output_count, op); i < count; ++i) {
      ax_dtype dtype = 0;
      const auto [rank, lengths] =
          Get<ax_partial_shape>(ax_optimizer_job_tensor, job_,
                                Get<const char*>(ax_op_node_name, op), AX_OUTPUTS, i, &dtype);
      double size = 1;
      for (int64_t axis = 0; axis < rank; ++axis) size *= lengths[axis] < 0 ? 1e18 : lengths[axis];
      total += rank < 0 ? 1e18 : size;
    }
    if (!(total <= std::min(kMostElementsOfOneFold, room_))) return false;
    room_ -= total;
    return true;
  }

  // Empty if it cannot be folded. An op that fails is left to do so when it is run. A call stays,
  // since its nodes may be placed.
  Values Fold(const ax_op* op, const Values& inputs) {
    const bool is_constant = std::string(Get<const char*>(ax_op_name, op)) == "constant";
    if (*Get<const char*>(ax_op_device, op) != '\0' || CalleeOf(op) ||
        !std::ranges::all_of(inputs, [](const Value& input) { return bool(input.known); }) ||
        (!is_constant && !TakeRoomFor(op))) {
      return {};
    }
    std::vector<Tensor> results;
    try {
      results = Execute(Like(op, evaluator_, inputs, &Value::known));
    } catch (const Status&) {
      return {};
    }
    Values values;
    for (const Tensor& result : results) {
      const Op constant = Make(ax_op_delete, ax_op_new, new_.get(), "constant");
      Check(ax_op_set_attr_type(constant.get(), "dtype",
                                Get<ax_dtype>(ax_tensor_dtype, result.get())));
      Check(ax_op_set_attr_tensor(constant.get(), "value", result.get()));
      // A name of its own, so that it cannot take that of a later node.
      std::string name = Get<const char*>(ax_op_node_name, op);
      if (!values.empty()) name += ":" + std::to_string(values.size());
      Check(ax_op_set_node_name(constant.get(), name.c_str()));
      values.push_back({Execute(constant).front(), result});
    }
    return values;
  }

  Values Copy(const ax_op* op, const Values& inputs) {
    const Op copy = Like(op, new_.get(), inputs, &Value::traced);
    Check(ax_op_set_node_name(copy.get(), Get<const char*>(ax_op_node_name, op)));
    Check(ax_op_set_device(copy.get(), Get<const char*>(ax_op_device, op)));
    for (size_t node : ControlInputs(op)) {
      Check(ax_op_add_control_input(copy.get(), copies_.at(node)));
    }
    for (size_t i = 0, count = Get<size_t>(ax_op_frame_count, op); i < count; ++i) {
      Check(ax_op_add_frame(copy.get(), Get<ax_frame>(ax_op_frame_at, op, i)));
    }
    Values values;
    for (const Tensor& output : Execute(copy)) values.push_back({output, nullptr});
    copies_[values_.size()] = Get<size_t>(ax_op_node, copy.get());
    return values;
  }

  ax_context* const evaluator_;
  const ax_function* const function_;
  const ax_optimizer_job* const job_;
  const std::shared_ptr<ax_context> old_, new_ = Make(DeleteContext, ax_graph_new);
  std::set<std::string> preserved_;
  std::vector<Op> ops_;
  std::vector<Values> values_;       // By the number of the old node.
  std::map<size_t, size_t> copies_;  // From that to the number of the new one.
  std::map<Key, Values> seen_;
  double room_ = kMostElementsOfAllFolds;
};

}  // namespace

void Rewrite(ax_context* evaluator, const void* graph, size_t size, const ax_optimizer_job* job,
             ax_buffer* rewritten) {
  const auto function = Make(ax_function_delete, ax_function_parse, graph, size);
  Check(ax_function_serialize(Rewriter(evaluator, function.get(), job).Finish().get(), rewritten));
}

}  // namespace axletree_optimizer
