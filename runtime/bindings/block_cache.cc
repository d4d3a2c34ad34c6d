#include "runtime/bindings/block_cache.h"

#include <cstring>

#include "axletree/block_cache.h"
#include "runtime/bindings/status.h"

namespace axletree::bindings {
namespace {

ax_status* Fetch(void* fetch, const char* file, uint64_t offset, size_t size, void* buffer,
                 size_t* count) {
  return Callback([&] {
    const nb::tuple range = nb::make_tuple(Text(file), offset, size);
    const auto bytes = nb::cast<nb::bytes>(CallMethod(ObjectOf(fetch), "__call__", range));
    *count = bytes.size();
    std::memcpy(buffer, bytes.data(), std::min(size, *count));
  });
}

class BlockCache {
 public:
  BlockCache(nb::object fetch, size_t block_size, size_t max_bytes, int64_t max_age) {
    const ax_block_cache_spec spec = {sizeof(spec), ReleaseObject, fetch.release().ptr(),
                                      Fetch,        nullptr,       block_size,
                                      max_bytes,    max_age};
    cache_.reset(Get<ax_block_cache*>(ax_block_cache_new, &spec));
  }

  size_t ReadInto(const nb::str& file, uint64_t offset, nb::handle target) {
    const char* name = Chars(file);
    Py_buffer view;
    if (PyObject_GetBuffer(target.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
    const Owned<Py_buffer, PyBuffer_Release> held(&view);
    size_t count = 0;
    Check(WithoutGil([&] {
      return ax_block_cache_read(cache_.get(), name, offset, view.len, view.buf, &count);
    }));
    return count;
  }

  void Drop(nb::handle file) {
    Check(ax_block_cache_drop(cache_.get(), file.is_none() ? nullptr : Chars(file)));
  }

 private:
  Owned<ax_block_cache, ax_block_cache_delete> cache_;
};

}  // namespace

void BindBlockCache(nb::module_& module) {
  nb::class_<BlockCache>(module, "BlockCache", nb::is_final())
      .def(nb::init<nb::object, size_t, size_t, int64_t>())
      .def("read_into", &BlockCache::ReadInto)
      .def("drop", &BlockCache::Drop, nb::arg().none());
}

}  // namespace axletree::bindings
