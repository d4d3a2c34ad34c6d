"""Loading graph optimizers, each a library that is compiled here."""

import contextlib
import ctypes

import numpy as np
import pytest
from programs import compile_plugin, edited_headers

import axletree as ax
from axletree.errors import (
    AlreadyExistsError,
    CancelledError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
)


@pytest.fixture
def load(tmp_path):
    def load(device_type="CPU", tweak="", answer="", edits=()):
        options = [f'-DTYPE="{device_type}"', f"-DTWEAK={tweak}", f"-DANSWER={answer}"]
        options.append(edited_headers(tmp_path, "optimizer_plugin.h", *edits))
        path = compile_plugin("odd_optimizer.c", tmp_path, *options)
        ax.plugins.load_optimizer(path)
        return ctypes.CDLL(path)

    yield load
    for device_type in ("CPU", "TPU"):
        with contextlib.suppress(NotFoundError):
            ax.plugins.remove_optimizer(device_type)
    ax.plugins.set_pass("prune", True)


def counts(plugin):
    return [ctypes.c_int.in_dll(plugin, name).value for name in ("created", "calls", "destroyed")]


def report(plugin):
    return ctypes.string_at(plugin.report).decode()


def compute():
    return float(ax.function(lambda x: -x)(ax.ones(())))


def test_an_optimizer_is_created_when_its_device_type_is_used(load):
    cpu, tpu = load("CPU"), load("TPU")
    assert (report(cpu), counts(cpu)) == ("1.0.0, zeroed 1, room 24", [0, 0, 0])
    with pytest.raises(AlreadyExistsError, match="CPU"):
        load("CPU")
    assert compute() == compute() == -1
    assert (counts(cpu), counts(tpu)) == ([1, 2, 0], [0, 0, 0])
    with ax.Graph() as graph, ax.device("/device:TPU:0"):
        y = ax.asarray(1)
    with pytest.raises(InvalidArgumentError, match="unknown device"):
        ax.Session(graph).run(y)
    ax.plugins.remove_optimizer("CPU")
    assert (counts(cpu), counts(tpu)) == ([1, 2, 1], [1, 1, 0])


def test_create_and_destroy_are_optional(load):
    plugin = load(tweak="optimizer->create = NULL; optimizer->destroy = NULL")
    assert (compute(), counts(plugin)) == (-1, [0, 0, 0])


@pytest.mark.parametrize(
    ("tweak", "error", "message"),
    [
        ('return ax_status_new(AX_CANCELLED, "no")', CancelledError, "no"),
        (
            "plugin->struct_size = 0",
            FailedPreconditionError,
            "'struct_size' of ax_optimizer_plugin",
        ),
        ("optimizer->struct_size = 0", FailedPreconditionError, "'struct_size' of ax_optimizer "),
        (
            "passes->struct_size = 0",
            FailedPreconditionError,
            "'struct_size' of ax_optimizer_passes",
        ),
        ("plugin->device_type = NULL", FailedPreconditionError, "'device_type' of ax_optimizer_pl"),
        ("optimizer->optimize = NULL", FailedPreconditionError, "'optimize' of ax_optimizer"),
        ("optimizer->struct_size -= 8", FailedPreconditionError, "'optimize' of ax_optimizer"),
        ("optimizer->destroy = NULL", FailedPreconditionError, "'destroy' of ax_optimizer"),
    ],
)
def test_a_faulty_plugin_registers_nothing(load, tweak, error, message):
    with pytest.raises(error, match=message):
        load(tweak=tweak)
    with pytest.raises(NotFoundError):
        ax.plugins.remove_optimizer("CPU")


def test_a_bad_answer_is_an_error(load):
    other = ax.function(lambda: ()).export().to_bytes()
    literal = "".join(f"\\x{byte:02x}" for byte in other)
    for answer, error, message in [
        ('return ax_status_new(AX_CANCELLED, "no")', CancelledError, "the optimizer for CPU: no"),
        ("--size", InvalidArgumentError, "cannot read a serialised function"),
        (f'graph = "{literal}"; size = {len(other)}', InternalError, "changed the signature"),
    ]:
        load(answer=answer)
        with pytest.raises(error, match=message):
            compute()
        ax.plugins.remove_optimizer("CPU")


def test_a_plugin_overrides_only_the_passes_that_it_names(load):
    ax.plugins.set_pass("prune", False)
    load("CPU", tweak="passes->bypass_identities = AX_PASS_OFF")
    load("TPU", tweak="passes->prune = AX_PASS_ON")
    passes = [("bypass_identities", "CPU"), ("prune", "CPU"), ("bypass_identities", "TPU")]
    assert [ax.plugins.pass_is_on(*p) for p in [*passes, ("prune", "TPU")]] == [0, 0, 1, 1]
    with pytest.raises(NotFoundError, match="'fuse'"):
        ax.plugins.set_pass("fuse", True)


def test_a_pass_that_is_off_does_not_run(load):
    def ops():
        with ax.Graph() as graph:
            y = -ax.stop_gradient(ax.asarray(1.0))
        ax.Session(graph).run(y, metadata=(metadata := ax.RunMetadata()))
        return [stats.op for each in metadata.stats().values() for stats in each]

    assert ops() == ["constant", "negative"]
    load(tweak="passes->bypass_identities = AX_PASS_OFF")
    assert ops() == ["constant", "stop_gradient", "negative"]


def test_no_pass_drops_an_effect_that_only_a_shape_depends_on():
    with ax.Graph() as graph:
        counter = ax.Variable(0.0)
        y, count = ax.zeros_like(counter.assign_add(1.0)) + 1, counter.read()
    session = ax.Session(graph)
    assert [float(session.run(fetch)) for fetch in (y, count)] == [1, 1]


def test_older_and_newer_plugins(load):
    size = r"(?<=AX_SIZE_THROUGH\(ax_optimizer_passes, )prune"
    older = [("  ax_pass_choice prune;", ""), (size, "bypass_identities")]
    load("CPU", "(&passes->bypass_identities)[1] = AX_PASS_OFF", edits=older)
    newer = [("(?=} ax_optimizer_passes;)", "ax_pass_choice fuse;"), (size, "fuse")]
    tweak = "passes->prune = AX_PASS_OFF; if (room >= AX_OPTIMIZER_PASSES_SIZE) passes->fuse = 2"
    load("TPU", tweak, edits=newer)
    assert [ax.plugins.pass_is_on("prune", kind) for kind in ("CPU", "TPU")] == [True, False]
    assert compute() == -1


def test_weights_are_not_serialised_for_a_plugin(load):
    plugin = load(answer='if (size > 10000) return ax_status_new(AX_CANCELLED, "large")')
    with ax.Graph() as graph:
        weights = [ax.asarray(np.full(3_000_000, value)) for value in (1.0, 2.0)]
        x = graph.placeholder((), ax.float64)
        y = ax.sum(weights[0] * x - weights[1])
    total, second = ax.Session(graph).run([y, weights[1]], [(x, 5)])
    assert (float(total), float(second[0]), counts(plugin)[1]) == (9e6, 2, 1)
    inner = ax.function(lambda: ax.asarray(np.ones(3_000_000)))
    assert float(ax.function(lambda: ax.sum(inner()))()) == 3e6
    assert counts(plugin)[1] == 2


def test_a_plugin_can_ask_about_its_job(load):
    @ax.function
    def inner(x):
        return -x

    plugin = load()
    with ax.Graph() as graph:
        x = graph.placeholder((None, 2), ax.float32, "x")
        total = ax.sum(inner(x), axis=0)
        count = ax.Variable(1).read()
    ax.Session(graph).run([count, total], [(x, [[1, 2]])])
    assert report(plugin).splitlines() == [
        "short:3 read_variable sum",
        "short:3 x sum variable read_variable",
        "side 1: type 1, rank 2",
        "side 2: type 1, rank 1",
        "where: 3 to 1, last x2 0 'T'",
        "inner: 1 to 1, last input 1 ''",
    ]
