#include "runtime/core/operation.h"

#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

constexpr const char* kCpu = "/device:CPU:0";
constexpr const char* kCpuInFull = "/job:localhost/replica:0/task:0/device:CPU:0";

const ArgDef& FindArg(std::span<const ArgDef> args, const char* side, std::string_view name) {
  for (const ArgDef& arg : args) {
    if (arg.name == name) return arg;
  }
  throw InvalidArgument("there is no ", side, " '", name, "'");
}

void InferFromList(const ArgDef& arg, const Tensors& members, Attrs& attrs) {
  if (!arg.is_list()) throw InvalidArgument("input '", arg.name, "' is not a list");
  TypeList types;
  for (const TensorRef& member : members) types.push_back(member->dtype());
  if (!arg.types_attr.empty()) return attrs.SetIfMissing(arg.types_attr, std::move(types));
  if (types.empty()) throw InvalidArgument("input '", arg.name, "' needs at least one tensor");
  attrs.SetIfMissing(arg.length_attr, static_cast<int64_t>(types.size()));
  if (!arg.type_attr.empty()) attrs.SetIfMissing(arg.type_attr, types.front());
}

}  // namespace

Operation::Operation(Context& context, std::string_view name)
    : context_(context), def_(context.FindOp(name)), attrs_(def_->attrs) {
  inputs_.reserve(def_->inputs.size());
  context_.AttachOp();
}

void Operation::Reset(std::string_view name) {
  OpDefRef def = context_.FindOp(name);
  attrs_ = Attrs(def->attrs);
  def_ = std::move(def);
  inputs_.clear();
  device_ = "";
  next_arg_ = 0;
  inferring_ = true;
}

void Operation::SetDevice(std::string_view device) {
  for (const char* known : {"", kCpu, kCpuInFull}) {
    if (device != known) continue;
    device_ = known;
    return;
  }
  throw InvalidArgument("unknown device '", device, "'; the only one is '", kCpu, "'");
}

void Operation::AddInput(TensorRef input) {
  if (inferring_ && NextArg().is_list()) inferring_ = false;
  if (inferring_) {
    const ArgDef& arg = NextArg();
    if (!arg.type_attr.empty()) attrs_.SetIfMissing(arg.type_attr, input->dtype());
    ++next_arg_;
  }
  inputs_.push_back(std::move(input));
}

void Operation::AddInputList(const Tensors& inputs) {
  if (inferring_) {
    InferFromList(NextArg(), inputs, attrs_);
    ++next_arg_;
  }
  inputs_.insert(inputs_.end(), inputs.begin(), inputs.end());
}

void Operation::AddMissingAttrs(std::span<const NamedAttr> attrs) {
  Attrs merged = attrs_;
  for (const auto& [name, value] : attrs) merged.SetIfMissing(name, value);
  attrs_ = std::move(merged);
}

int64_t Operation::InputLength(std::string_view name) const {
  return FindArg(def_->inputs, "input", name).Length(attrs_);
}

int64_t Operation::OutputLength(std::string_view name) const {
  return FindArg(def_->outputs, "output", name).Length(attrs_);
}

Tensors Operation::Execute(size_t capacity) {
  const Call call = {context_, attrs_, inputs_};
  const TypeList output_types = WithSubject(name(), [&] { return def_->CheckTypes(call); });
  if (output_types.size() > capacity) {
    throw InvalidArgument(name(), ": there is room for ", capacity, " of ", output_types.size(),
                          " output(s)");
  }
  device_ = kCpuInFull;
  return context_.Execute(def_, call, output_types);
}

const ArgDef& Operation::NextArg() const {
  if (next_arg_ == def_->inputs.size()) {
    throw InvalidArgument("too many inputs; expected ", def_->inputs.size());
  }
  return def_->inputs[next_arg_];
}

}  // namespace axletree
