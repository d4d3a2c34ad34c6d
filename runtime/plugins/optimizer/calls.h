// The C interface, with exceptions and ownership.

#ifndef AXLETREE_PLUGINS_OPTIMIZER_CALLS_H_
#define AXLETREE_PLUGINS_OPTIMIZER_CALLS_H_

#include <memory>

#include "axletree/c_api.h"

namespace axletree_optimizer {

using Status = std::shared_ptr<ax_status>;
using Tensor = std::shared_ptr<ax_tensor>;
using Op = std::shared_ptr<ax_op>;

inline void Check(ax_status* status) {
  if (status != nullptr) throw Status(status, ax_status_delete);
}

// These call a function whose last parameter is its result.
template <class Result>
Result Get(auto function, auto... arguments) {
  Result result = {};
  Check(function(arguments..., &result));
  return result;
}

template <class T>
std::shared_ptr<T> Make(void (*release)(T*), auto function, auto... arguments) {
  return {Get<T*>(function, arguments...), release};
}

inline void DeleteContext(ax_context* context) { ax_status_delete(ax_context_delete(context)); }

}  // namespace axletree_optimizer

#endif  // AXLETREE_PLUGINS_OPTIMIZER_CALLS_H_
