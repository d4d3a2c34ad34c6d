#ifndef AXLETREE_BINDINGS_OP_H_
#define AXLETREE_BINDINGS_OP_H_

#include "runtime/bindings/context.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {

class Op {
 public:
  // `callee` is a name or a Function. A list's members are among `inputs` one by one, so its
  // length and types must be among `attrs`.
  Op(const Context& context, nb::handle callee, const nb::tuple& inputs, const nb::tuple& attrs);
  Op(const Context& graph, size_t node);

  void AddInput(const Handle& input);

  ax_op* get() const { return op_.get(); }
  const Context& context() const { return context_; }

  Handle ExecuteOne();
  nb::list Execute();

 private:
  void ExecuteInto(std::span<ax_tensor*> outputs);

  Context context_;
  Owned<ax_op, ax_op_delete> op_;
  Workload workload_;
};

void BindOp(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_OP_H_
