// The pieces that the ops of variables and of queues share.

#ifndef AXLETREE_CORE_OPS_STATEFUL_H_
#define AXLETREE_CORE_OPS_STATEFUL_H_

#include <memory>

#include "runtime/core/context.h"
#include "runtime/core/ops/declare.h"

namespace axletree {

inline Shapes ScalarShape(const Call&) { return One(Shape()); }

// Its first input is the resource.
inline OpDef Stateful(const char* name, ArgDef output, std::vector<AttrDef> attrs,
                      ShapeRule shape_rule, Kernel kernel) {
  return {
      .name = name,
      .inputs = {FixedArg("resource", DType::kResource)},
      .outputs = {std::move(output)},
      .attrs = std::move(attrs),
      .shape_rule = shape_rule,
      .shape_rule_takes_any_rank = true,
      .kernel = std::move(kernel),
      .is_stateful = true,
  };
}

// What a resource holds, or what an op expects it to hold.
inline std::vector<AttrDef> ContentAttrs() {
  return {TypeAttr(kAllTypes, "dtype"), {"shape", AX_ATTR_SHAPE, PartialShape()}};
}

template <class Kind>
Kind& ExpectedResource(const Attrs& attrs, const Array& handle) {
  Kind& resource = ResourceIn<Kind>(handle);
  resource.CheckAdmits(attrs.Get<DType>("dtype"), attrs.Get<PartialShape>("shape"),
                       "what the op declares");
  return resource;
}

inline OpDef ResourceMaker(const char* name, AttrDef attr, Kernel kernel) {
  OpDef def = Stateful(name, FixedArg("resource", DType::kResource), ContentAttrs(), ScalarShape,
                       std::move(kernel));
  def.inputs = {};
  def.attrs.push_back({"shared_name", AX_ATTR_STRING, std::string()});
  def.attrs.push_back(std::move(attr));
  return def;
}

// Gives the resource that already has the op's "shared_name", or else the offered one.
template <class Kind>
Array ShareResource(const Call& call, std::shared_ptr<Kind> offered) {
  const std::string& name = call.attrs.Get<std::string>("shared_name");
  Array handle = call.context->resources().Share(name, HandleOf(std::move(offered)));
  ExpectedResource<Kind>(call.attrs, handle);
  return handle;
}

}  // namespace axletree

#endif  // AXLETREE_CORE_OPS_STATEFUL_H_
