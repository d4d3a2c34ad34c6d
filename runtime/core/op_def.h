// The one declaration of an op: its signature, its shape rule and its kernel.

#ifndef AXLETREE_CORE_OP_DEF_H_
#define AXLETREE_CORE_OP_DEF_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/array.h"
#include "runtime/core/attrs.h"
#include "runtime/core/tensor.h"

namespace axletree {

class Context;

// A named input or output. Its type comes from one of `type_attr`, `types_attr` and `fixed_type`.
struct ArgDef {
  std::string name;
  std::string type_attr = "";
  std::string length_attr = "";  // Makes it a list of one type.
  std::string types_attr = "";   // Makes it a list with a type for each member.
  DType fixed_type = {};

  bool is_list() const { return !length_attr.empty() || !types_attr.empty(); }

  // How many tensors it stands for, and the type of one of them.
  int64_t Length(const Attrs& attrs) const;
  DType Type(const Attrs& attrs, int64_t member) const;
};

// One call of an op, whose types have been checked against the signature.
struct Call {
  Context& context;
  const Attrs& attrs;
  std::span<const TensorRef> inputs;

  const Array& input(size_t index) const { return inputs[index]->Await(); }
  const Shape& shape(size_t index) const { return input(index).shape(); }
};

using Shapes = std::vector<Shape>;
using Outputs = std::span<Array>;

struct OpDef {
  std::string name;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;

  // Refuses shapes that do not fit, and gives one shape per output. Null for a function, whose
  // shapes are known only once it has run.
  Shapes (*shape_rule)(const Call&);

  // Gets outputs that have a type and a shape, and allocates or replaces each.
  std::function<void(const Call&, Outputs)> kernel;

  // Checks the attributes and the number and types of the inputs, and gives the outputs' types.
  TypeList CheckTypes(const Call& call) const;

  std::vector<Array> Run(const Call& call, const TypeList& output_types) const;
};

// The element type that most signatures share between their arguments.
inline AttrDef TypeAttr(DTypeSet allowed) {
  return {.name = "T", .kind = AX_ATTR_TYPE, .allowed_types = allowed};
}

}  // namespace axletree

#endif  // AXLETREE_CORE_OP_DEF_H_
