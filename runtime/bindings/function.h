#ifndef AXLETREE_BINDINGS_FUNCTION_H_
#define AXLETREE_BINDINGS_FUNCTION_H_

#include <span>
#include <vector>

#include "runtime/bindings/context.h"

namespace axletree::bindings {

class Function {
 public:
  explicit Function(ax_function* owned) : function_(owned) {}

  const ax_function* get() const { return function_.get(); }

 private:
  Owned<ax_function, ax_function_delete> function_;
};

class Buffer {
 public:
  ax_buffer* get() const { return buffer_.get(); }
  nb::bytes ToBytes() const;

 private:
  Owned<ax_buffer, ax_buffer_delete> buffer_{Get<ax_buffer*>(ax_buffer_new)};
};

// Between lists of node numbers in the two languages.
nb::list NodeList(std::span<const size_t> nodes);
std::vector<size_t> ToNodes(nb::handle nodes);

// See ax_function_spec. `body` and `output_names` are lists, or None.
Function GraphToFunction(const Context& graph, const nb::str& name, const nb::list& inputs,
                         const nb::list& outputs, nb::handle body, const nb::list& effects,
                         nb::handle output_names, const nb::str& description,
                         const nb::dict& attributes, bool append_hash);

void BindFunction(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_FUNCTION_H_
