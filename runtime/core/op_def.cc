#include "runtime/core/op_def.h"

#include <iterator>
#include <utility>

#include "runtime/base/error.h"

namespace axletree {
namespace {

void CheckArgument(const ArgDef& arg, const Attrs& attrs, std::span<const TensorRef> members) {
  for (size_t i = 0; i < members.size(); ++i) {
    const DType expected = arg.Type(attrs, i);
    if (members[i]->dtype() == expected) continue;
    throw InvalidArgument("input '", arg.name, arg.is_list() ? Concat("[", i, "]") : "", "' is ",
                          members[i]->dtype(), ", expected ", expected);
  }
}

void CheckInputs(std::span<const ArgDef> args, const Call& call) {
  std::span<const TensorRef> rest = call.inputs;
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
  return type_attr.empty() ? fixed_type : attrs.Get<DType>(type_attr);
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

std::vector<Array> OpDef::Run(const Call& call, const TypeList& output_types) const {
  // An input that failed does so with its own error, rather than as a fault of this op.
  for (const TensorRef& input : call.inputs) input->Await();
  return WithSubject(name, [&] {
    Shapes shapes = shape_rule != nullptr ? shape_rule(call) : Shapes(output_types.size());
    std::vector<Array> arrays;
    arrays.reserve(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) {
      arrays.emplace_back(output_types[i], std::move(shapes[i]));
    }
    kernel(call, arrays);
    return arrays;
  });
}

}  // namespace axletree
