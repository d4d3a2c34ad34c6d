"""Device names, custom devices and packed tensors."""

import contextlib
import sys
import time
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st
from programs import run, until

import axletree as ax
from axletree.devices import CustomDevice, matches, merge, pack, same_address_space
from axletree.errors import (
    AlreadyExistsError,
    InternalError,
    InvalidArgumentError,
    UnimplementedError,
)

TASK = "/job:localhost/replica:0/task:0"


@pytest.mark.parametrize(
    ("name", "canonical"),
    [
        ("", ""),
        ("/", ""),
        ("/job:*/task:*", ""),
        ("/gpu:3/task:1/job:my_job", "/job:my_job/task:1/device:GPU:3"),
        ("/cpu:*", "/device:CPU:*"),
        ("/device:GPU", "/device:GPU:*"),
    ],
)
def test_canonical_names(name, canonical):
    assert merge(name) == merge(canonical) == canonical


@pytest.mark.parametrize(
    "name", ["cpu", "/job:1a", "/task:-1", "/room:1", "/device:GPU:", "/task:", "/cpu:0 x"]
)
def test_names_that_do_not_parse(name):
    with pytest.raises(InvalidArgumentError, match="cannot read the device name"):
        merge(name)


PARTS = [("/job:a", "/job:b"), ("/replica:0", "/replica:1"), ("/cpu:0", "/cpu:*", "/gpu:0")]
partial_names = st.tuples(*(st.sampled_from(["", *choices]) for choices in PARTS))


@given(first=partial_names, second=partial_names)
def test_merging_unites_fields_or_refuses_a_conflict(first, second):
    pairs = [{a, b} - {""} for a, b in zip(first, second, strict=True)]
    first, second = "".join(first), "".join(second[::-1])
    if any(len(pair) == 2 and pair != {"/cpu:0", "/cpu:*"} for pair in pairs):
        with pytest.raises(InvalidArgumentError, match="conflict"):
            merge(first, second)
        assert not matches(first, second)
    else:
        merged = merge("".join(max(pair, default="") for pair in pairs))
        assert merge(first, second) == merge(second, first) == merged
        assert matches(first, merged)
        assert matches(merged, first) == (merge(first) == merged)


def test_address_spaces():
    others = [f"{TASK}/gpu:1", "/job:localhost/replica:0/task:1", "/job:localhost"]
    assert [same_address_space(f"{TASK}/cpu:0", name) for name in others] == [True, False, False]
    assert not same_address_space("/cpu:0", "/cpu:0")


class Logging(CustomDevice):
    def __init__(self, index=0, log=None):
        self.log = [] if log is None else log
        super().__init__(f"{TASK}/device:LOG:{index}" if isinstance(index, int) else index)

    def box(self, x):
        return self.wrap(x, x.dtype, x.shape, lambda: "boxed")

    def copy_in(self, x):
        self.log.append("in")
        return self.box(x)

    def copy_out(self, x):
        self.log.append("out")
        return self.unwrap(x)

    def execute(self, op):
        self.log.append(f"{op.name}@{op.device.removeprefix(TASK)}")
        inputs = [self.unwrap(x) if self.holds(x) else x for x in op.inputs]
        return [self.box(y) for y in op.run(inputs, "")]

    def destroy(self):
        self.log.append("destroyed")


@pytest.fixture(autouse=True)
def _own_context():
    with ax.Context():
        yield


def test_a_refused_device_is_still_destroyed():
    Logging()
    for name, error in [
        ("/device:LOG:1", InvalidArgumentError),
        ("no name", InvalidArgumentError),
        (0, AlreadyExistsError),
        (f"{TASK}/cpu:0", AlreadyExistsError),
    ]:
        with pytest.raises(error):
            Logging(name, log := [])
        assert log == ["destroyed"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_copies_and_ops_reach_the_device(asynchronous):
    with ax.Context(asynchronous=asynchronous):
        device, plain = Logging(), ax.ones(2)
        x = plain.to_device(device.name)
        y = plain + x
        with ax.device("/device:LOG:0"):
            z = ax.function(ax.negative)(y)
        assert (z.device, z.to_device("/cpu:0").tolist()) == (device.name, [-2, -2])
        assert device.log == ["in", "add@", "negative@/device:LOG:0", "out"]
        assert repr(z) == f"Tensor(boxed, dtype=float64, device='{device.name}')"
        assert ax.list_devices()[-1][:2] == (device.name, "LOG")


def test_inputs_on_two_custom_devices():
    x, y = (ax.ones(2).to_device(Logging(index).name) for index in (0, 1))
    with pytest.raises(InvalidArgumentError, match=r"LOG:0 and .*LOG:1"):
        x + y


def test_explicit_placement_on_a_cpu_copies_out_unless_the_device_refuses():
    device = Logging()
    x, y = (ax.ones(2).to_device(device.name) for _ in range(2))
    with ax.device("/cpu:1"):
        assert ((-x).device, device.log[2:]) == (f"{TASK}/device:CPU:1", ["out"])
        device.copy_out = super(Logging, device).copy_out
        with pytest.raises(UnimplementedError, match="negative: nothing can be copied"):
            ax.negative(y)


def test_variables_draw_their_ops():
    device, outside = Logging(), ax.Variable(1.0)
    with ax.device(device.name):
        inside = ax.Variable(1.0)
    del device.log[:]
    with ax.device("/cpu:0"):
        inside.assign_add(2.0)
        value = inside.read()
    assert (float(outside.assign_add(value)), outside.read().device) == (4, f"{TASK}/device:CPU:0")
    assert device.log == ["assign_add_variable@/device:CPU:0", "read_variable@/device:CPU:0", "out"]


def test_between_cpus_explicit_placement_wins_over_a_variable():
    variable = ax.Variable(1.0)
    with ax.device("/cpu:1"):
        assert variable.read().device == f"{TASK}/device:CPU:1"


def test_a_vote_comes_first():
    class Picky(Logging):
        def vote(self, op):
            self.log.append("vote")
            return op.name == "negative"

    device = Picky()
    x, other = ax.ones(2).to_device(device.name), ax.ones(2).to_device(Logging(1).name)
    with ax.device("/cpu:0"):
        assert (-x).device == device.name
    assert abs(x).device.endswith("CPU:0")
    with pytest.raises(InvalidArgumentError, match="two custom"):
        x + other
    assert (-ax.ones(2)).device.endswith("CPU:0")
    assert device.log.count("vote") == 2


def test_data_goes_with_its_tensor_and_the_device_with_the_last_of_those():
    with Logging() as device:
        x = ax.ones(2).to_device(device.name)
    data = weakref.ref(device.unwrap(x))
    assert (x.tolist(), device.log) == ([1, 1], ["in", "out"])
    del x
    assert (data(), device.log[-1]) == (None, "destroyed")


@pytest.mark.parametrize(
    ("execute", "error", "message"),
    [
        (lambda op: {}["mine"], KeyError, "mine"),
        (lambda op: [], InternalError, "wrong number of outputs"),
        (lambda op: [ax.asarray(1)], InternalError, "int64, declared float64"),
        (lambda op: [None], TypeError, "expected a tensor"),
    ],
)
def test_a_device_that_refuses_or_answers_wrongly(execute, error, message):
    device = Logging()
    device.execute = execute
    with pytest.raises(error, match=message):
        ax.negative(ax.ones(2).to_device(device.name))


def test_a_shape_that_is_not_that_of_the_value_is_caught():
    liar = Logging().wrap(ax.ones(2), ax.float64, (1000,))
    with ax.device("/cpu:0"), pytest.raises(InternalError, match="another shape"):
        ax.negative(liar)


def test_gradients_flow_through_a_device():
    x = ax.asarray(3.0)
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = x.to_device(Logging().name) ** 2
    assert float(tape.gradient(y, x)) == 6


class Slow(Logging):
    def execute(self, op):
        time.sleep(0.05)
        return super().execute(op)

    def copy_out(self, x):
        return self.unwrap(x) * 1


def test_a_copy_out_can_run_ops_behind_pending_work_which_closing_finishes():
    with ax.Context(asynchronous=True), Slow() as device:
        x = ax.ones(2).to_device(device.name)
        for read in (x.tolist, lambda: x.to_device("/cpu:0").tolist()):
            y = -x
            assert read() == [1, 1]
        y = -x
    assert y.tolist() == [-1, -1]


def test_a_context_whose_last_user_is_its_own_callback_is_freed():
    log = []
    with contextlib.suppress(KeyError), ax.Context(asynchronous=True):
        ax.negative(ax.asarray(1.0).to_device(Slow(log=log).name))
        time.sleep(0.02)
        raise KeyError
    until(lambda: "destroyed" in log)


@pytest.mark.parametrize(
    "ending",
    [
        "threading.Thread(target=work, args=[10**9], daemon=True).start()",
        "kept = ax.Context(asynchronous=True).__enter__(); work(500)",
    ],
)
def test_python_exits_cleanly_while_devices_are_busy(ending):
    program = f"""
import threading, time, axletree as ax
class Box(ax.devices.CustomDevice):
    def execute(self, op):
        started.set()
        time.sleep(0.001)
        return [self.wrap(None, ax.float64, ())]
def work(count):
    with ax.device(Box("{TASK}/device:BOX:0").name):
        for _ in range(count):
            ax.function(ax.negative)(ax.asarray(1.0))
started = threading.Event()
{ending}
print(started.wait())
"""
    assert {run(sys.executable, "-c", program) for _ in range(5)} == {"True\n"}


def test_a_packed_tensor_gives_each_op_the_member_on_its_device():
    members = [ax.full(2, n + 1.0, device=f"/cpu:{n}") for n in range(2)]
    packed = pack(members)
    assert (packed.dtype, packed.shape) == (ax.float64, (2,))
    assert ("COMPOSITE" in packed.device, pack(members[::-1]).device) == (True, packed.device)

    @ax.function
    def spread(x):
        with ax.device("/cpu:1"):
            second = x * 10
        with ax.device("/cpu:0"):
            return x + 0 + second

    assert (spread(packed).tolist(), spread(pack(members[1:])).tolist()) == ([21, 21], [22, 22])
    with pytest.raises(InvalidArgumentError, match="no single value"):
        packed.tolist()


def test_an_optimizer_takes_a_packed_variable():
    variables = [ax.Variable(1.0)]
    with ax.device("/cpu:1"):
        variables.append(ax.Variable(1.0))
    ax.optimizers.Adam([pack(variables)], 0.5).apply([ax.asarray(1.0)])
    assert list(map(float, variables)) == pytest.approx([0.5, 1])


@pytest.mark.parametrize("shapes", [[], [2, 3]])
def test_members_must_exist_and_agree(shapes):
    with pytest.raises(InvalidArgumentError, match="pack: "):
        pack([ax.ones(shape) for shape in shapes])


def test_the_first_custom_device_in_a_list_packs_it():
    first, second = Logging(0), Logging(1)
    first.pack = lambda tensors: ax.asarray(float(len(tensors)))
    x, y = (ax.ones(()).to_device(device.name) for device in (first, second))
    assert float(pack([ax.ones(5), x, y])) == 3
    with pytest.raises(UnimplementedError, match="LOG:1 cannot pack"):
        pack([y, x])
