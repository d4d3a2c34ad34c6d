#ifndef AXLETREE_BINDINGS_CONTEXT_H_
#define AXLETREE_BINDINGS_CONTEXT_H_

#include <memory>

#include "axletree/c_api.h"
#include "runtime/bindings/status.h"

namespace axletree::bindings {

// An immediate context or a graph. Ops hold copies, since they must not outlive it.
class Context {
 public:
  explicit Context(ax_context* owned);

  ax_context* get() const { return context_.get(); }

 private:
  std::shared_ptr<ax_context> context_;
};

struct Options {
  Options(bool asynchronous, int64_t cpu_devices, bool automatic_copies);

  Owned<ax_context_options, ax_context_options_delete> owned;
};

// Takes ownership, and gives a tuple of name, type, memory and incarnation for each device.
nb::list DescribeDevices(ax_device_list* devices);

void BindContext(nb::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_CONTEXT_H_
