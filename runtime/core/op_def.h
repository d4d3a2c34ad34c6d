// The one declaration of an op: its signature, its shape rule, its kernel and its gradient.

#ifndef AXLETREE_CORE_OP_DEF_H_
#define AXLETREE_CORE_OP_DEF_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/attrs.h"
#include "runtime/core/tensor.h"

namespace axletree {

class Context;
class Value;
struct Backward;
struct FunctionBody;

// A named input or output. Its type comes from one of `type_attr`, `types_attr` and `fixed_type`.
struct ArgDef {
  std::string name;
  std::string type_attr = "";
  std::string length_attr = "";  // Makes it a list of one type.
  std::string types_attr = "";   // Makes it a list with a type for each member.
  DType fixed_type = {};
  DType (*derive_type)(DType) =
      nullptr;  // From that of `type_attr`, such as the type of its parts.

  bool is_list() const { return !length_attr.empty() || !types_attr.empty(); }

  // How many tensors it stands for, and the type of one of them.
  int64_t Length(const Attrs& attrs) const;
  DType Type(const Attrs& attrs, int64_t member) const;
};

// One call of an op. While it is traced, it has no context, no device and no values, and its
// lengths may be kUnknown.
struct Call {
  const Attrs& attrs;
  TensorSpan inputs;
  Context* context = nullptr;
  const DeviceName* device = nullptr;  // As asked for.

  const Array& input(size_t index) const { return inputs[index]->array(); }
  const Shape& shape(size_t index) const { return inputs[index]->lengths(); }
};

using Outputs = std::span<Array>;
using ShapeRule = Shapes (*)(const Call&);
using Kernel = std::function<void(const Call&, Outputs)>;
using GradientRule = std::vector<Value> (*)(const Backward&);

struct OpDef {
  std::string name;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;

  // Refuses shapes that cannot fit, and gives what is known of each output's. It is skipped if an
  // input has an unknown rank, unless it says that it copes.
  ShapeRule shape_rule = nullptr;
  bool shape_rule_takes_any_rank = false;

  // Gets outputs that have a type and, if the rule knew it, a shape. Allocates or replaces each.
  Kernel kernel = nullptr;

  // Gives the gradients of the leading inputs. Null declares that the op has none.
  GradientRule gradient = nullptr;

  bool is_stateful = false;

  // Whether its kernel and its gradient get floats of 16 bits as float32, and are rounded back.
  bool widens_halves = false;

  // A function has one of these instead of the rules and the kernel.
  std::shared_ptr<const FunctionBody> body = nullptr;
  std::function<Tensors(const Call&)> callback = nullptr;

  bool is_function() const { return body != nullptr || callback != nullptr; }

  // Checks the attributes and the number and types of the inputs, and gives the outputs' types.
  TypeList CheckTypes(const Call& call) const;

  // These take a call whose types have been checked.
  Shapes InferShapes(const Call& call, size_t output_count) const;
  Tensors Run(const Call& call, const TypeList& output_types, const DeviceRef& device) const;
};

using OpDefRef = std::shared_ptr<const OpDef>;

}  // namespace axletree

#endif  // AXLETREE_CORE_OP_DEF_H_
