#include "runtime/core/c_api/optimizer_job.h"

#include <set>

#include "runtime/core/c_api/boundary.h"
#include "runtime/core/ops/primitives.h"

using namespace axletree;
using namespace axletree::c_api;

ax_optimizer_job::ax_optimizer_job(const FunctionBody& function) : body(function) {
  std::set<size_t> kept(body.effects.begin(), body.effects.end());
  for (Edge edge : body.outputs) {
    fetched.push_back(body.nodes[edge.node].notes.name);
    kept.insert(edge.node);
  }
  for (size_t number = 0; number < body.nodes.size(); ++number) {
    const Node& node = body.nodes[number];
    nodes.emplace(node.notes.name, &node);
    if (number < body.input_count || kept.contains(number) || node.attrs.Declares("shared_name")) {
      preserved.push_back(node.notes.name);
    }
  }
}

namespace {

const std::vector<std::string>& ListOf(const ax_optimizer_job* job, ax_node_list list) {
  NonNull(job, "job");
  if (list == AX_FETCHED_NODES) return job->fetched;
  if (list == AX_PRESERVED_NODES) return job->preserved;
  throw InvalidArgument(list, " is not a list of nodes");
}

size_t StorageFor(const std::vector<std::string>& names) {
  size_t bytes = 0;
  for (const std::string& name : names) bytes += name.size() + 1;
  return bytes;
}

bool IsInputs(ax_side side) {
  if (side != AX_INPUTS && side != AX_OUTPUTS) throw InvalidArgument(side, " is not a side");
  return side == AX_INPUTS;
}

const OpDef& OpNamed(const ax_optimizer_job* job, const char* name) {
  NonNull(name, "op");
  for (const Node& node : NonNull(job, "job")->body.nodes) {
    if (node.def->name == name) return *node.def;
  }
  if (const OpDefRef primitive = FindPrimitive(name)) return *primitive;
  throw Error(AX_NOT_FOUND, Concat("no primitive or called function is named '", name, "'"));
}

}  // namespace

ax_status* ax_optimizer_job_list_size(const ax_optimizer_job* job, ax_node_list list, size_t* count,
                                      size_t* bytes) {
  return Guard([&] {
    *NonNull(count, "count") = ListOf(job, list).size();
    *NonNull(bytes, "bytes") = StorageFor(ListOf(job, list));
  });
}

ax_status* ax_optimizer_job_list(const ax_optimizer_job* job, ax_node_list list, const char** names,
                                 size_t count, char* storage, size_t bytes) {
  return Guard([&] {
    const std::vector<std::string>& all = ListOf(job, list);
    if (count < all.size() || bytes < StorageFor(all)) {
      throw InvalidArgument("the list needs room for ", all.size(), " name(s) of ", StorageFor(all),
                            " bytes");
    }
    for (const std::string& name : all) {
      std::memcpy(NonNull(storage, "storage"), name.c_str(), name.size() + 1);
      *NonNull(names++, "names") = storage;
      storage += name.size() + 1;
    }
  });
}

ax_status* ax_optimizer_job_tensor(const ax_optimizer_job* job, const char* node, ax_side side,
                                   size_t index, ax_dtype* dtype, ax_partial_shape* shape) {
  return Guard([&] {
    const auto found = NonNull(job, "job")->nodes.find(NonNull(node, "node"));
    if (found == job->nodes.end()) throw Error(AX_NOT_FOUND, Concat("no node '", node, "'"));
    const Node* source = found->second;
    if (IsInputs(side)) {
      const Edge edge = At(source->inputs, index, "input");
      source = &job->body.nodes[edge.node];
      index = edge.index;
    }
    *NonNull(dtype, "dtype") = static_cast<ax_dtype>(At(source->types, index, "output"));
    *NonNull(shape, "shape") = ViewOf(source->shapes[index]);
  });
}

ax_status* ax_optimizer_job_signature(const ax_optimizer_job* job, const char* op,
                                      size_t* num_inputs, size_t* num_outputs, bool* is_stateful) {
  return Guard([&] {
    const OpDef& def = OpNamed(job, op);
    *NonNull(num_inputs, "num_inputs") = def.inputs.size();
    *NonNull(num_outputs, "num_outputs") = def.outputs.size();
    *NonNull(is_stateful, "is_stateful") = def.is_stateful;
  });
}

ax_status* ax_optimizer_job_argument(const ax_optimizer_job* job, const char* op, ax_side side,
                                     size_t index, const char** name, ax_dtype* dtype,
                                     const char** type_attr) {
  return Guard([&] {
    const OpDef& def = OpNamed(job, op);
    const ArgDef& arg = At(IsInputs(side) ? def.inputs : def.outputs, index, "argument");
    *NonNull(name, "name") = arg.name.c_str();
    *NonNull(dtype, "dtype") = static_cast<ax_dtype>(arg.fixed_type);
    *NonNull(type_attr, "type_attr") =
        (arg.types_attr.empty() ? arg.type_attr : arg.types_attr).c_str();
  });
}
