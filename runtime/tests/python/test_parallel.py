"""The parallel device."""

import threading

import pytest

import axletree as ax
from axletree.devices import CustomDevice, DeviceOp, ParallelDevice, cross_sum
from axletree.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError

NAME = "/job:localhost/replica:0/task:0/device:PARALLEL:"


@pytest.fixture
def pair():
    with ax.Context(cpu_devices=3):
        yield ParallelDevice(f"{NAME}0", ["/cpu:0", "/cpu:1"])


def values(device, tensor):
    return [part.tolist() for part in device.unpack(tensor)]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("wrap", [lambda f: f, ax.function], ids=["eager", "traced"])
def test_ops_run_on_each_component_and_sums_cross_them(wrap, asynchronous):
    with ax.Context(asynchronous=asynchronous):
        pair = ParallelDevice(f"{NAME}0", ["/cpu:0", "/cpu:1"])
        x = pair.from_scalars([1.0, 2.0])
        with ax.device(pair.name):
            scaled, summed = wrap(lambda x: x * 10)(x), wrap(lambda x: cross_sum(x) + x)(x)
        assert (values(pair, scaled), values(pair, summed)) == ([10, 20], [4, 5])
        assert [part.device[-5:] for part in pair.unpack(scaled)] == ["CPU:0", "CPU:1"]


def test_variables_and_gradients(pair):
    x = pair.from_scalars([1.0, 2.0])
    with ax.device(pair.name):
        weight = ax.Variable(3.0)
        with ax.GradientTape() as tape:
            y = cross_sum(weight * x)
        ax.optimizers.SGD([weight], 1).apply(tape.gradient(y, [weight]))
    assert values(pair, weight) == [1, -1]
    assert float(cross_sum(ax.asarray(5.0))) == 5


def test_components_run_at_the_same_time(pair):
    both = threading.Barrier(2, timeout=60)

    class Waiting(CustomDevice):
        def execute(self, op):
            return [ax.asarray(float(both.wait()))]

    names = [Waiting(NAME.replace("PARALLEL", "WAIT") + index).name for index in "01"]
    device = ParallelDevice(f"{NAME}1", names)
    with ax.device(device.name):
        assert sorted(values(device, ax.asarray(0.0))) == [0, 1]


def test_packing_and_unpacking_are_checked(pair):
    one, packed = ax.ones(()), pair.from_scalars([1.0, 2.0])
    for tensors in ([one], [one] * 3, [one, packed], [one, ax.asarray(1)]):
        with pytest.raises(InvalidArgumentError, match="pack: "):
            pair.pack(tensors)
    with pytest.raises(InvalidArgumentError, match="expected a tensor of"):
        pair.unpack(one)


def test_nothing_is_implicit(pair):
    one, packed = ax.ones(()), pair.from_scalars([1.0, 2.0])
    with pytest.raises(InvalidArgumentError, match="must be placed"):
        ax.negative(packed)
    with ax.device(pair.name), pytest.raises(InvalidArgumentError, match=r"got one of .*CPU:0"):
        packed + one
    for copy in (lambda: one.to_device(pair.name), packed.tolist):
        with pytest.raises(UnimplementedError):
            copy()
    assert float(ParallelDevice(f"{NAME}1", ["/cpu:2"]).pack([one])) == 1


def test_components_may_differ_in_shape(pair):
    with ax.device(pair.name):
        y = pair.pack([ax.ones(1, device="/cpu:0"), ax.ones((1, 2), device="/cpu:0")]) * 2
    assert values(pair, y) == [[2], [[2, 2]]]
    with pytest.raises(InvalidArgumentError, match="different shapes"):
        _ = y.shape
    uneven = pair.pack([ax.ones((2, 1)), ax.ones((3, 1))])
    with ax.device(pair.name):
        results = ax.sum(y), ax.sum(uneven), uneven[0, 0], ax.function(ax.sum)(uneven)
    assert [values(pair, each) for each in results] == [[2, 4], [2, 3], [1, 1], [2, 3]]


def test_a_function_can_place_its_own_nodes_on_the_device(pair):
    @ax.function
    def double(x):
        with ax.device(pair.name):
            return x * 2

    assert values(pair, double(pair.from_scalars([1.0, 2.0]))) == [2, 4]


def test_a_gradient_through_packing_is_an_error_rather_than_nothing(pair):
    x, packed = ax.asarray(1.0), pair.from_scalars([1.0, 2.0])
    for source, through in [
        (x, lambda: pair.unpack(pair.pack([x, x]))[0]),
        (x, lambda: -ax.devices.pack([x])),
        (packed, lambda: pair.unpack(packed)[0]),
    ]:
        with ax.GradientTape() as tape:
            tape.watch(source)
            y = through()
        with pytest.raises(InvalidArgumentError, match="pack: it has no backward"):
            tape.gradient(y, source)
    with ax.ForwardAccumulator(x, x), pytest.raises(InvalidArgumentError, match="pack: it has no"):
        pair.pack([x, x])


def test_a_traced_gradient_takes_uneven_parts(pair):
    @ax.function
    def gradient(x):
        with ax.GradientTape() as tape:
            tape.watch(x)
            y = ax.sum(x * x)
        return tape.gradient(y, x)

    uneven = pair.pack([ax.ones(1), ax.ones(2)])
    with ax.device(pair.name):
        assert values(pair, gradient(uneven)) == [[2], [2, 2]]


def test_starting_comes_after_pending_work():
    with ax.Context(asynchronous=True):
        pair = ParallelDevice(f"{NAME}0", ["/cpu:0", "/cpu:1"])
        with ax.device(pair.name):
            variable = ax.Variable(0.0)
            for _ in range(20):
                variable.assign_add(1.0)
        read = DeviceOp("read_variable", [variable._resource], variable._content)
        assert values(pair, *pair.start(read).join()) == [20, 20]


def test_a_failure_on_a_component_fails_only_that_call(pair):
    attrs = (("dtype", ax.float64), ("shape", ()))
    (empty,) = pair.start(DeviceOp("variable", [], attrs)).join()
    with pytest.raises(FailedPreconditionError, match="no value yet"):
        pair.start(DeviceOp("read_variable", [empty], attrs)).join()
    with ax.device(pair.name):
        assert values(pair, ax.ones(()) + 1) == [2, 2]


def test_a_failure_cancels_the_components_that_wait_for_it(pair):
    queue = ax.FifoQueue(1, ax.int64, ())
    resources, divisors = pair.pack([queue._resource] * 2), pair.from_scalars([1, 0])

    @ax.function
    def divide_then_wait(resource, divisor):
        take = ax.tracing.Operation().set_type("queue_take").set_name("take")
        return 1 // divisor + take.set_attr("dtype", ax.int64).add_inputs(resource).execute()[0]

    with ax.device(pair.name):
        for function in (
            lambda: divide_then_wait(resources, divisors),
            lambda: cross_sum(1 // divisors),
        ):
            with pytest.raises(InvalidArgumentError, match="by zero"):
                ax.function(function)()


def test_starting_and_joining_are_separate_steps(pair):
    op = DeviceOp("negative", [pair.from_scalars([1.0, 2.0])])
    first, second = pair.start(op), pair.start(op)
    assert values(pair, *second.join([()])) == [-1, -2]
    with pytest.raises(InvalidArgumentError, match=r"expected \[\(2,\)\]"):
        first.join([(2,)])


def test_a_parallel_device_can_be_a_component(pair):
    outer = ParallelDevice(f"{NAME}1", [pair.name, "/cpu:2"])
    x = outer.pack([pair.from_scalars([1.0, 2.0]), ax.asarray(3.0)])
    with ax.device(outer.name):
        results = x * 3, cross_sum(x)
    found = [(values(pair, inner), float(last)) for inner, last in map(outer.unpack, results)]
    assert found == [([3, 6], 9), ([6, 6], 6)]
