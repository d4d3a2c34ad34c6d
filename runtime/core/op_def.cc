#include "runtime/core/op_def.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/core/function.h"
#include "runtime/kernels/cast.h"

namespace axletree {
namespace {

void CheckArgument(const ArgDef& arg, const Attrs& attrs, TensorSpan members) {
  for (size_t i = 0; i < members.size(); ++i) {
    const DType expected = arg.Type(attrs, i);
    if (members[i]->dtype() == expected) continue;
    throw InvalidArgument("input '", arg.name, arg.is_list() ? Concat("[", i, "]") : "", "' is ",
                          members[i]->dtype(), ", expected ", expected);
  }
}

void CheckInputs(std::span<const ArgDef> args, const Call& call) {
  TensorSpan rest = call.inputs;
  for (const ArgDef& arg : args) {
    const int64_t length = arg.Length(call.attrs);
    if (length > std::ssize(rest)) {
      throw InvalidArgument("input '", arg.name, "' takes ", length, " tensor(s), got ",
                            rest.size());
    }
    CheckArgument(arg, call.attrs, rest.first(length));
    rest = rest.subspan(length);
  }
  if (!rest.empty()) {
    throw InvalidArgument("expected ", call.inputs.size() - rest.size(), " input(s), got ",
                          call.inputs.size());
  }
}

bool HasRank(const TensorRef& traced) { return traced->traced()->shape.has_rank(); }

void RunWidened(const OpDef& def, const Call& call, Outputs out) {
  Tensors inputs;
  for (const TensorRef& input : call.inputs)
    inputs.push_back(Tensor::Of(kernels::Widened(input->array())));
  std::vector<Array> wide;
  for (const Array& array : out) wide.emplace_back(WidenedType(array.dtype()), array.shape());
  def.kernel({call.attrs, inputs, call.context, call.device}, wide);
  for (size_t i = 0; i < out.size(); ++i) out[i] = kernels::AsType(wide[i], out[i].dtype());
}

Tensors Fill(const OpDef& def, const Call& call, Outputs arrays, const DeviceRef& device) {
  const bool widens = def.widens_halves && kHalfTypes.contains(call.inputs.front()->dtype());
  widens ? RunWidened(def, call, arrays) : def.kernel(call, arrays);
  Tensors outputs(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) outputs[i] = Tensor::Of(std::move(arrays[i]), device);
  return outputs;
}

Tensors RunKernel(const OpDef& def, const Call& call, const TypeList& types,
                  const DeviceRef& device) {
  Shapes shapes = def.shape_rule(call);
  const auto unfilled = [&](size_t i) {
    const bool is_left_to_kernel = !shapes[i].is_complete();
    return Array(types[i], is_left_to_kernel ? Shape() : std::move(shapes[i]).lengths());
  };
  if (types.size() == 1) {
    Array only = unfilled(0);
    return Fill(def, call, {&only, 1}, device);
  }
  std::vector<Array> arrays;
  for (size_t i = 0; i < types.size(); ++i) arrays.push_back(unfilled(i));
  return Fill(def, call, arrays, device);
}

}  // namespace

int64_t ArgDef::Length(const Attrs& attrs) const {
  if (!types_attr.empty()) return std::ssize(attrs.Get<TypeList>(types_attr));
  if (length_attr.empty()) return 1;
  const int64_t length = attrs.Get<int64_t>(length_attr);
  if (length < 1) {
    throw InvalidArgument("the length '", length_attr, "' of '", name, "' is ", length,
                          ", expected at least 1");
  }
  return length;
}

DType ArgDef::Type(const Attrs& attrs, int64_t member) const {
  if (!types_attr.empty()) return attrs.Get<TypeList>(types_attr)[member];
  if (type_attr.empty()) return fixed_type;
  const DType dtype = attrs.Get<DType>(type_attr);
  return derive_type == nullptr ? dtype : derive_type(dtype);
}

TypeList OpDef::CheckTypes(const Call& call) const {
  call.attrs.CheckComplete();
  CheckInputs(inputs, call);
  TypeList types;
  for (const ArgDef& arg : outputs) {
    for (int64_t i = 0, length = arg.Length(call.attrs); i < length; ++i) {
      types.push_back(arg.Type(call.attrs, i));
    }
  }
  return types;
}

Shapes OpDef::InferShapes(const Call& call, size_t output_count) const {
  if (body != nullptr) return body->InferShapes(call);
  const bool applies = shape_rule != nullptr && !call.attrs.has_symbols() &&
                       (shape_rule_takes_any_rank || std::ranges::all_of(call.inputs, HasRank));
  Shapes shapes = applies ? shape_rule(call) : Shapes(output_count);
  for (const PartialShape& shape : shapes) shape.Check();
  return shapes;
}

Tensors OpDef::Run(const Call& call, const TypeList& output_types, const DeviceRef& device) const {
  return WithSubject(name, [&] {
    if (body != nullptr) return body->Run(call);
    return callback != nullptr ? callback(call) : RunKernel(*this, call, output_types, device);
  });
}

}  // namespace axletree
