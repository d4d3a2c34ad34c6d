#include <nanobind/nanobind.h>

#include "axletree/version.h"
#include "runtime/bindings/attrs.h"
#include "runtime/bindings/block_cache.h"
#include "runtime/bindings/context.h"
#include "runtime/bindings/devices.h"
#include "runtime/bindings/dlpack.h"
#include "runtime/bindings/function.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"
#include "runtime/bindings/op.h"
#include "runtime/bindings/session.h"
#include "runtime/bindings/shortcuts.h"
#include "runtime/bindings/status.h"

NB_MODULE(_core, module) {
  using namespace axletree::bindings;
  if (ax_abi_version() < AX_ABI_VERSION) {
    throw nb::import_error("an older libaxletree.so than this package needs is already loaded");
  }
  // Tensors that a program still holds when it exits are not worth a warning.
  nb::set_leak_warnings(false);
  AwaitCallsAtExit();
  BindStatus(module);
  BindHandle(module);
  BindAttrs(module);
  BindContext(module);
  BindOp(module);
  BindShortcuts(module);
  BindFunction(module);
  BindSession(module);
  BindDevices(module);
  BindBlockCache(module);
  BindDlpackExport(module);
  BindDlpackImport(module);
}
