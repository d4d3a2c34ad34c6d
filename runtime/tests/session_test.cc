#include <algorithm>
#include <numeric>
#include <thread>
#include <utility>

#include "runtime/tests/graphs.h"

namespace axletree::testing {
namespace {

using Session = Owned<ax_session>;

Session NewSession(ax_context* graph) {
  return Make(ax_session_delete, ax_session_new, graph, nullptr, 0);
}

// Fetches one tensor.
struct Run {
  ax_status* operator()(ax_session* session, ax_tensor** result) const {
    const std::vector<ax_tensor*> fed = Bare(feeds), given = Bare(values), fetched = {fetch};
    ax_run_spec spec = {};
    spec.struct_size = sizeof(spec);
    spec.feeds = fed.data();
    spec.values = given.data();
    spec.num_feeds = fed.size();
    spec.fetches = fetched.data();
    spec.num_fetches = 1;
    spec.options = options.empty() ? nullptr : options.data();
    spec.options_size = options.size();
    spec.metadata = metadata;
    return ax_session_run(session, &spec, result);
  }
  Floats In(ax_session* session) const { return Values(Make(ax_tensor_release, *this, session)); }

  Tensor fetch;
  Tensors feeds = {}, values = {};
  std::string options = "";
  Buffer metadata = {};
};

std::string Options(int64_t time_limit, bool trace) {
  const Buffer buffer = NewBuffer();
  REQUIRE_OK(ax_run_options_serialize(time_limit, trace, buffer));
  return BytesOf(buffer);
}

Tensor Queue(ax_context* graph, int64_t capacity) {
  const Op op = Declaring(graph, "fifo_queue");
  REQUIRE_OK(ax_op_set_attr_string(op, "shared_name", "q"));
  REQUIRE_OK(ax_op_set_attr_int(op, "capacity", capacity));
  return Execute(op);
}

float Take(ax_session* session) {
  return Values(Make(ax_tensor_release, ax_session_take, session, "q", 0)).front();
}

TEST_CASE("run options and metadata are each optional") {
  const Context graph = NewGraph();
  const Tensor x = Placeholder(graph), y = Apply(graph, "negative", {x});
  const Session session = NewSession(graph);
  for (const std::string& options : {std::string(), Options(0, true)}) {
    for (const Buffer& metadata : {Buffer(), NewBuffer()}) {
      CHECK(Run{y, {x}, {Float(2)}, options, metadata}.In(session) == Floats{-2});
      if (metadata) CHECK((BytesOf(metadata).find("negative") == options.npos) == options.empty());
    }
  }
}

TEST_CASE("a failed run leaves its result slots null") {
  const Context graph = NewGraph();
  const Tensor one = Constant(graph, Float(1));
  const Session session = NewSession(graph);
  const Buffer full = NewBuffer();
  REQUIRE_OK(ax_run_options_serialize(1, true, full));
  for (const Run& run : {Run{one, {}, {}, "\xff"}, Run{one, {}, {}, "", full},
                         Run{Placeholder(graph)}, Run{one, {one, one}, {Float(1), Float(1)}}}) {
    ax_tensor* result = one;
    CHECK(Outcome(run(session, &result)).code == AX_INVALID_ARGUMENT);
    CHECK(result == nullptr);
  }
}

TEST_CASE("concurrent runs share a variable, while the graph grows") {
  const Context graph = NewGraph();
  const Op make = Declaring(graph, "variable");
  REQUIRE_OK(AddList(make, {Constant(graph, Float(0))}));
  REQUIRE_OK(ax_op_set_attr_string(make, "shared_name", "count"));
  const Tensor step = Placeholder(graph);
  const Run add = {Apply(graph, "assign_add_variable", {Execute(make), step}), {step}, {Float(1)}};
  const Session session = NewSession(graph);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int i = 0; i < 1000; ++i) add.In(session);
    });
  }
  for (int i = 0; i < 200; ++i) Placeholder(graph);
  threads.clear();
  CHECK(add.In(session) == Floats{4001});
}

TEST_CASE("a queue delivers each element once, and the session outlives the graph's handle") {
  Context graph = NewGraph();
  Queue(graph, 2);
  const Session session = NewSession(std::exchange(graph, {}));
  Floats taken(600), expected(600);
  std::vector<std::jthread> threads;
  for (int start = 0; start < 600; start += 200) {
    threads.emplace_back([&, start] {
      for (int i = start; i < start + 200; ++i)
        REQUIRE_OK(ax_session_put(session, "q", Float(i), 0));
    });
    threads.emplace_back([&, start] {
      for (int i = start; i < start + 200; ++i) taken[i] = Take(session);
    });
  }
  threads.clear();
  std::ranges::sort(taken);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(taken == expected);
  CHECK_FAILS(ax_session_put(session, "other", Float(1), 0), AX_NOT_FOUND, "'other'");
  CHECK_FAILS(ax_session_put(session, "q", Matrix(), 0), AX_INVALID_ARGUMENT,
              "[2, 2], expected []");
}

TEST_CASE("a blocked run ends with its time limit, the queue or the session") {
  const Context graph = NewGraph();
  const Tensor queue = Queue(graph, 1);
  const Tensor taken = Execute(Declaring(graph, "queue_take", {}, {queue}));
  const Session session = NewSession(graph);
  ax_tensor* result = nullptr;
  const Run limited = {taken, {}, {}, Options(20'000, false)};
  CHECK_FAILS(limited(session, &result), AX_DEADLINE_EXCEEDED, "20000");

  // The second put returns only once the run has begun to take.
  const Tensor again = Execute(Declaring(graph, "queue_take", {}, {queue}));
  const Tensor last = Execute(Declaring(graph, "queue_take", {}, {queue}));
  const Run blocked = {Apply(graph, "add", {Apply(graph, "add", {taken, again}), last})};
  ax_code code = AX_OK;
  std::jthread waiter([&] { code = Outcome(blocked(session, &result)).code; });
  for (float value : {1, 2}) REQUIRE_OK(ax_session_put(session, "q", Float(value), 0));
  SUBCASE("queue") {
    Make(ax_tensor_release, Run{Apply(graph, "queue_close", {queue})}, session);
    waiter.join();
    CHECK(code == AX_OUT_OF_RANGE);
    CHECK_FAILS(ax_session_put(session, "q", Float(1), 0), AX_CANCELLED, "closed");
  }
  SUBCASE("session") {
    REQUIRE_OK(ax_session_close(session));
    waiter.join();
    CHECK(code == AX_CANCELLED);
    CHECK_FAILS(blocked(session, &result), AX_FAILED_PRECONDITION, "closed");
  }
}

}  // namespace

}  // namespace axletree::testing
