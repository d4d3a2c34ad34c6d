#include "runtime/bindings/session.h"

#include <vector>

#include "runtime/bindings/function.h"
#include "runtime/bindings/gil.h"
#include "runtime/bindings/handle.h"

namespace axletree::bindings {
namespace {

class Session {
 public:
  Session(const Context& graph, const Options& options, int64_t time_limit)
      : session_(Get<ax_session*>(ax_session_new, graph.get(), options.owned.get(), time_limit)) {}

  // Gives the results, and the trace or no bytes.
  nb::tuple Run(const nb::list& feeds, const nb::list& values, const nb::list& fetches,
                const nb::list& targets, int64_t time_limit, bool trace) {
    const auto fed = ToTensors(feeds), given = ToTensors(values), fetched = ToTensors(fetches);
    if (fed.size() != given.size()) Raise(AX_INVALID_ARGUMENT, "each feed needs one value");
    const std::vector<size_t> nodes = ToNodes(targets);
    const Buffer options, metadata;
    Check(ax_run_options_serialize(time_limit, trace, options.get()));
    const nb::bytes serialized = options.ToBytes();
    const ax_run_spec spec = {
        .struct_size = sizeof(ax_run_spec),
        .feeds = fed.data(),
        .values = given.data(),
        .num_feeds = fed.size(),
        .fetches = fetched.data(),
        .num_fetches = fetched.size(),
        .targets = nodes.data(),
        .num_targets = nodes.size(),
        .options = serialized.data(),
        .options_size = serialized.size(),
        .metadata = metadata.get(),
    };
    std::vector<ax_tensor*> results(fetched.size());
    Check(WithoutGil([&] { return ax_session_run(get(), &spec, results.data()); }));
    const nb::list handles = ToHandles(results);
    return nb::make_tuple(handles, metadata.ToBytes());
  }

  void Put(const nb::str& queue, const Handle& element, int64_t time_limit) {
    const char* name = Chars(queue);
    Check(WithoutGil([&] { return ax_session_put(get(), name, element.get(), time_limit); }));
  }

  Handle Take(const nb::str& queue, int64_t time_limit) {
    const char* name = Chars(queue);
    ax_tensor* element = nullptr;
    Check(WithoutGil([&] { return ax_session_take(get(), name, time_limit, &element); }));
    return Handle(element);
  }

  void Close() { Check(ax_session_close(get())); }

  nb::list Devices() {
    return DescribeDevices(Get<ax_device_list*>(ax_session_list_devices, get()));
  }

 private:
  ax_session* get() const { return session_.get(); }

  Owned<ax_session, ax_session_delete> session_;
};

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<Session>(module, "Session", nb::is_final())
      .def(nb::init<const Context&, const Options&, int64_t>())
      .def("run", &Session::Run)
      .def("put", &Session::Put)
      .def("take", &Session::Take)
      .def("close", &Session::Close)
      .def("devices", &Session::Devices);
}

}  // namespace axletree::bindings
