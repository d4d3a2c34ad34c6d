#ifndef AXLETREE_BINDINGS_BLOCK_CACHE_H_
#define AXLETREE_BINDINGS_BLOCK_CACHE_H_

#include <nanobind/nanobind.h>

namespace axletree::bindings {

void BindBlockCache(nanobind::module_& module);

}  // namespace axletree::bindings

#endif  // AXLETREE_BINDINGS_BLOCK_CACHE_H_
