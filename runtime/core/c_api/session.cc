#include "runtime/core/session.h"

#include "runtime/core/c_api/boundary.h"
#include "runtime/core/timeline.h"
#include "runtime/core/wire/run_options.h"

using namespace axletree;
using namespace axletree::c_api;

struct ax_session : Session {
  using Session::Session;
};

namespace {

Tensors Run(Session& session, const ax_run_spec& spec) {
  const wire::RunOptions options =
      wire::ParseRunOptions(Bytes(spec.options, spec.options_size, "options"));
  std::string* metadata = spec.metadata ? &EmptyBuffer(spec.metadata, "metadata") : nullptr;
  const std::span targets = Span(spec.targets, spec.num_targets, "targets");
  const Cut cut = {EdgesOf(session.graph(), spec.feeds, spec.num_feeds, "feeds"),
                   EdgesOf(session.graph(), spec.fetches, spec.num_fetches, "fetches"),
                   {targets.begin(), targets.end()}};
  const bool traces = options.trace && metadata != nullptr;
  Timeline timeline;
  Tensors results = session.Run(cut, ShareAll(spec.values, spec.num_feeds, "values"),
                                options.time_limit, traces ? &timeline : nullptr);
  if (traces) *metadata = timeline.ToJson();
  return results;
}

}  // namespace

ax_status* ax_session_new(const ax_context* graph, const ax_context_options* options,
                          int64_t time_limit, ax_session** session) {
  return Produce(session, "session", [&] {
    return new ax_session(GraphOf(graph), options ? *options : ax_context_options{}, time_limit);
  });
}

ax_status* ax_session_close(ax_session* session) {
  return Guard([&] { NonNull(session, "session")->Close(); });
}

void ax_session_delete(ax_session* session) { delete session; }

ax_status* ax_session_list_devices(const ax_session* session, ax_device_list** list) {
  return Produce(list, "list",
                 [&] { return NewDeviceList(NonNull(session, "session")->context()); });
}

ax_status* ax_run_options_serialize(int64_t time_limit, bool trace, ax_buffer* buffer) {
  return Guard([&] {
    CheckTimeLimit(time_limit);
    EmptyBuffer(buffer, "buffer") = wire::SerializeRunOptions({time_limit, trace});
  });
}

ax_status* ax_session_run(ax_session* session, const ax_run_spec* spec, ax_tensor** results) {
  return Guard([&] {
    const ax_run_spec known = ReadRecord(spec, "spec");
    std::ranges::fill(Span(results, known.num_fetches, "results"), nullptr);
    for (TensorRef& result : Run(*NonNull(session, "session"), known)) {
      *results++ = ToHandle(result.Detach());
    }
  });
}

ax_status* ax_session_put(ax_session* session, const char* queue, ax_tensor* element,
                          int64_t time_limit) {
  return Guard([&] {
    NonNull(session, "session")
        ->Put(NonNull(queue, "queue"), *Share(element, "element"), time_limit);
  });
}

ax_status* ax_session_take(ax_session* session, const char* queue, int64_t time_limit,
                           ax_tensor** element) {
  return Produce(element, "element", [&] {
    return ToHandle(
        NonNull(session, "session")->Take(NonNull(queue, "queue"), time_limit).Detach());
  });
}
