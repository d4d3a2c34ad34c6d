"""Remote tasks, with real worker processes on loopback."""

import contextlib
import gc
import signal
import socket
import subprocess
import sys
import threading

import grpc
import numpy as np
import psutil
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_matches, normal
from programs import until

import axletree as ax
from axletree.devices import ParallelDevice, pack
from axletree.errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
)
from axletree.remote import Cluster
from axletree.remote import _protocol as protocol
from axletree.remote._connection import Access, Connection

WORKER = [sys.executable, "-m", "axletree.worker"]
TASKS = [f"/job:worker/replica:0/task:{index}/device:CPU:0" for index in range(3)]
TOKEN = "0123456789abcdef"


@contextlib.contextmanager
def worker(*options):
    with subprocess.Popen([*WORKER, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def workers():
    with worker() as first, worker() as second, worker("--max-bytes=100000000") as third:
        yield [first, second, third]


@pytest.fixture
def addresses(workers):
    return [process.address for process in workers]


@pytest.fixture(params=[False, True], ids=["synchronous", "asynchronous"])
def cluster(request, addresses):
    with ax.Context(asynchronous=request.param), Cluster({"worker": addresses}) as cluster:
        yield cluster


def test_tensors_go_there_and_back(cluster, addresses):
    assert addresses[0].startswith("127.0.0.1:")
    remote = ax.list_devices()[2:]
    assert [device.name for device in remote] == cluster.devices == TASKS
    assert len({device.incarnation for device in remote}) == 3
    for array in (normal((3, 3)), normal((0, 0)), normal((1500, 1500), "float32").round()):
        x = ax.asarray(array).to_device("/job:worker/task:1")
        y = x @ x + 1
        assert y.device == TASKS[1]
        assert_matches(y.to_device("/cpu:0"), ax.asarray(array) @ ax.asarray(array) + 1)


@pytest.mark.parametrize("wrap", [lambda f: f, ax.function], ids=["op", "function"])
def test_inputs_come_from_other_tasks_even_behind_many_copies(cluster, wrap):
    x, y = ax.full(2, 1.0, device=TASKS[0]), ax.full(2, 2.0, device=TASKS[2])
    for index in range(50):
        y = y.to_device(TASKS[index % 2 * 2]) + 1
    with ax.device(TASKS[1]):
        total = wrap(ax.add)(x, y)
    assert (total.device, total.tolist()) == (TASKS[1], [53, 53])


def test_a_local_op_leaves_a_local_copy_on_the_handle(cluster):
    x, unread = ax.ones(2, device=TASKS[0]), ax.ones(2, device=TASKS[0])
    with ax.device("/cpu:0"):
        assert (1 + x).device.startswith("/job:localhost")
    cluster.wait()
    cluster.close()
    assert (x.device, x.tolist()) == (TASKS[0], [1, 1])
    with pytest.raises(UnavailableError):
        unread.tolist()


def test_ops_follow_remote_data_and_a_bare_cpu_is_local(cluster):
    x = ax.ones(2, device=TASKS[0])
    assert {y.device for y in (1 - x, -ax.ones(2) * x, ax.zeros_like(x))} == {TASKS[0]}
    with ax.device("/cpu:0"):
        assert {y.device[:14] for y in (-x, ax.Variable(x))} == {"/job:localhost"}


def test_training_on_a_worker_downloads_nothing_and_can_be_exported(cluster, monkeypatch):
    weight = ax.Variable(ax.ones(3, device=TASKS[0]))
    optimizer = ax.optimizers.Adam([weight], 0.5)

    def step():
        with ax.GradientTape() as tape:
            loss = ax.sum(weight * weight)
        optimizer.apply(tape.gradient(loss, [weight]))

    with monkeypatch.context() as patch:
        patch.setattr(cluster._devices[TASKS[0]].connection, "download", None)
        step()
        ax.function(step)()
        cluster.wait()
    (value,) = ax.function(weight.read).export()()
    assert value.tolist() == weight.tolist() != [1, 1, 1]


def test_leaving_finishes_pending_work(addresses):
    with ax.Context(asynchronous=True), Cluster({"worker": addresses}):
        x = ax.ones((300, 300), device=TASKS[0])
        total = ax.sum(x @ x) + ax.zeros(1)
        with ax.device("/cpu:0"):
            total = -total
    assert total.tolist() == [-(300**3)]


@pytest.mark.parametrize(
    ("jobs", "options", "error"),
    [
        (["127.0.0.1:1"], {}, TypeError),
        ({"worker": "127.0.0.1:1"}, {}, InvalidArgumentError),
        ({"worker": [5]}, {}, InvalidArgumentError),
        ({"worker": ["::1:5000"]}, {}, InvalidArgumentError),
        ({}, {"deadline": 1e10}, InvalidArgumentError),
        ({}, {"local": ("worker", 0)}, InvalidArgumentError),
    ],
)
def test_a_bad_description(monkeypatch, jobs, options, error):
    monkeypatch.setattr(grpc, "insecure_channel", None)
    with pytest.raises(error, match=r"Cluster: |is not HOST:PORT"):
        Cluster(jobs, **options)


def test_without_automatic_copies_a_remote_input_is_an_error(addresses):
    with ax.Context(automatic_copies=False), Cluster({"worker": addresses}):
        x = ax.ones(2, device=TASKS[0])
        with ax.device(TASKS[1]), pytest.raises(InvalidArgumentError, match="an input is on"):
            ax.negative(x)


@pytest.mark.parametrize("caller", [None, TASKS[1]])
def test_a_function_spans_tasks_and_finds_each_packed_variable(cluster, caller):
    variables = []
    for value, task in enumerate(TASKS, 1):
        with ax.device(task):
            variables.append(ax.Variable(float(value)))

    @ax.function
    def total(packed):
        result = 0
        for task in TASKS:
            with ax.device(task):
                result = packed.read() + result
        return result

    with ax.device(caller):
        result, single = total(pack(variables)), total(pack(variables[1:2]))
    assert (result.device, float(result), float(single)) == (TASKS[2], 6, 6)


def test_gradients_and_updates_on_a_worker(cluster):
    with ax.device(TASKS[0]):
        weight = ax.Variable(3.0)
    local = ax.Variable(2.0)
    with ax.GradientTape() as tape:
        y = weight * weight * local
    update = ax.function(ax.optimizers.SGD([weight, local], 1).apply)
    assert list(map(float, update(tape.gradient(y, [weight, local])))) == [-9, -7]


def test_a_remote_error_keeps_its_kind_and_its_stack(addresses):
    with Cluster({"worker": addresses}), ax.device(TASKS[0]):
        with pytest.raises(ax.errors.OutOfRangeError, match=r"(?s)index 7.*in <lambda>"):
            ax.function(lambda i: ax.ones(3)[i])(ax.asarray([7]))
        assert float(ax.ones(()) + 1) == 2


def test_updating_and_replacing_the_description(addresses):
    with Cluster({"worker": addresses[:2]}) as cluster, socket.socket() as deaf:
        kept = ax.ones((), device=TASKS[1])
        cluster.update({"worker": addresses[:2]})
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError):
            cluster.update({"worker": [f"127.0.0.1:{deaf.getsockname()[1]}"]})
        assert float(kept + 1) == 2
        cluster.update({"other": {5: addresses[0], 6: "unused:1"}}, local=("other", 6))
        with pytest.raises(InvalidArgumentError, match="unknown device"):
            ax.ones((), device=TASKS[0])
        assert ax.ones((), device="/job:other/task:5").device == cluster.devices[0]
        assert ax.ones((), device="/job:other/task:6").device.startswith("/job:localhost")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_worker_that_dies_mid_run_is_unavailable_until_an_update(addresses, blow):
    with worker() as doomed, Cluster({"worker": [doomed.address]}, deadline=3) as cluster:
        x = ax.ones((300, 300), device=TASKS[0])
        variable = ax.Variable(x)
        threading.Timer(0.2, doomed.send_signal, [blow]).start()
        with pytest.raises(UnavailableError, match="update the cluster"):
            until(lambda: (x @ x) is None)
        with pytest.raises(UnavailableError):
            ax.negative(x)
        cluster.update({"worker": addresses})
        assert float(ax.ones((), device=TASKS[0]) + 1) == 2
        with pytest.raises(UnavailableError):
            variable.read()


def test_an_asynchronous_context_recovers_once_its_error_is_cleared(addresses):
    with ax.Context(asynchronous=True) as context, worker() as doomed:
        cluster = Cluster({"worker": [doomed.address]})
        doomed.kill()
        doomed.wait()
        with pytest.raises(UnavailableError):
            ax.ones(2, device=TASKS[0]).tolist()
        cluster.update({"worker": addresses})
        context.clear_error()
        assert ax.ones(2, device=TASKS[0]).tolist() == [1, 1]


def test_a_failed_component_cancels_one_that_waits_on_a_worker(addresses):
    @ax.function
    def divide_then_wait(divisor):
        quotient = 1 // divisor
        make = ax.tracing.Operation().set_type("fifo_queue").set_name("queue")
        queue = make.set_attr("dtype", ax.int64).set_attr("capacity", 1).execute()
        take = ax.tracing.Operation().set_type("queue_take").set_name("take")
        return quotient + take.set_attr("dtype", ax.int64).add_inputs(*queue).execute()[0]

    with ax.Context(), Cluster({"worker": addresses}, deadline=600):
        pair = ParallelDevice(TASKS[0].replace("CPU", "PARALLEL"), TASKS[:2])
        divisors = pair.from_scalars([1, 0])
        with ax.device(pair.name):
            with pytest.raises(InvalidArgumentError, match="by zero"):
                divide_then_wait(divisors)
            assert list(map(int, pair.unpack(divisors + 1))) == [2, 1]


def test_released_handles_free_the_workers_memory(cluster, workers):
    def resident():
        return psutil.Process(workers[0].pid).memory_info().rss

    gc.collect()
    until(lambda: cluster.wait()[TASKS[0]] == (0, 0))
    x = ax.ones(20_000_000, device=TASKS[0])
    assert cluster.wait()[TASKS[0]] == (1, 160_000_000)
    full = resident()
    del x
    until(lambda: resident() < full - 100e6)
    with ax.Context(), Cluster({"other": [workers[0].address]}):
        forgotten = ax.ones(5, device="/job:other")
    until(lambda: cluster.wait()[TASKS[0]] == (0, 0))
    assert forgotten.shape == (5,)


def test_a_context_that_is_dropped_leaves_its_workers_running(addresses):
    for _ in range(70):  # More than a worker has room for.
        with ax.Context():
            Cluster({"worker": addresses[:1]})
            assert ax.ones(2, device=TASKS[0]).tolist() == [1, 1]


def test_cancelled_ops_and_old_functions_leave_little_on_a_worker(addresses, workers):
    with ax.Context(), Cluster({"worker": addresses}) as cluster:
        pair = ParallelDevice(TASKS[0].replace("CPU", "PARALLEL"), TASKS[:2])
        divisors = pair.from_scalars([1, 0])
        for _ in range(100):
            with ax.device(pair.name), pytest.raises(InvalidArgumentError):
                divisors // divisors
        gc.collect()
        until(lambda: cluster.wait()[TASKS[0]].tensors == 1)

        before = psutil.Process(workers[0].pid).memory_info().rss
        for value in range(6):
            with ax.device(TASKS[0]):
                ax.function(lambda value: ax.asarray(np.full(5_000_000, value))[0])(value)
        cluster.wait()
        assert psutil.Process(workers[0].pid).memory_info().rss - before < 160e6


@pytest.fixture(scope="module")
def connection(workers):
    connection = Connection(workers[2].address, Access(60, None, None))
    yield connection
    connection.close()


def test_a_worker_runs_only_primitives_and_refuses_what_is_too_large(connection):
    with pytest.raises(NotFoundError, match="'system'"):
        connection.execute(b"", op="system", inputs=[])
    with pytest.raises(ResourceExhaustedError):
        connection.execute(bytes(protocol.MOST_MESSAGE + 1))
    with pytest.raises(ResourceExhaustedError, match="--max-bytes"):
        connection.upload(iter([]), dtype="int64", shape=[10**9])
    for chunks in ([b"short"], [bytes(9)]):
        with pytest.raises(InvalidArgumentError, match="8 bytes"):
            connection.upload(iter(chunks), dtype="int64", shape=[])
    assert connection.is_alive()


JSON = st.recursive(st.none() | st.integers() | st.sampled_from(["add", "\ud800", "\0"]), st.lists)
FIELDS = st.sampled_from(["id", "op", "function", "inputs", "dtype", "shape", "function_size"])


@given(st.binary() | st.dictionaries(FIELDS, JSON).map(lambda h: protocol.encode(b"x", **h)))
def test_a_malformed_message_gets_a_typed_error(connection, message):
    for stub, request in [(connection._execute, message), (connection._upload, iter([message]))]:
        with pytest.raises((InvalidArgumentError, NotFoundError, ResourceExhaustedError)):
            connection._ask(stub, request)


def test_tls_and_a_token(tmp_path):
    authority = trustme.CA()
    pem, token, trusted = tmp_path / "worker.pem", tmp_path / "token", authority.cert_pem.bytes()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    token.write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    with worker("--certificate", pem, "--key", pem, "--token-file", token) as guarded:
        jobs = {"worker": [guarded.address]}
        for options, error in [
            ({"certificates": trusted}, FailedPreconditionError),
            ({"certificates": trusted, "token": TOKEN[::-1]}, FailedPreconditionError),
            ({"token": TOKEN}, UnavailableError),
            ({"certificates": trustme.CA().cert_pem.bytes(), "token": TOKEN}, UnavailableError),
        ]:
            with pytest.raises(error):
                Cluster(jobs, **options)
        with Cluster(jobs, certificates=trusted, token=TOKEN):
            assert np.asarray(ax.ones(2, device=TASKS[0])).tolist() == [1, 1]
        guarded.terminate()
        assert guarded.wait() == 0


@pytest.mark.parametrize("options", [[], ["--token-file=t"], ["--certificate=c", "--key=k"]])
def test_beyond_loopback_a_worker_needs_both(options):
    # With no server to make, a broken guard fails the test and opens no port.
    program = "import grpc, axletree.worker; grpc.server = None; axletree.worker._main()"
    command = [sys.executable, "-c", program, "--address=0.0.0.0:0", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "not on loopback" in done.stderr


@pytest.mark.parametrize("options", [{}, {"token": TOKEN}, {"certificates": b"pem"}])
def test_beyond_loopback_a_client_needs_both(monkeypatch, options):
    for name in ("insecure_channel", "secure_channel"):
        monkeypatch.setattr(grpc, name, None)
    with pytest.raises(InvalidArgumentError, match="not on loopback"):
        Cluster({"worker": ["worker.invalid:1"]}, **options)
