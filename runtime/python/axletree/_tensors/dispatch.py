"""The one path from a call to the core. Every op of the package goes through `apply` or `run`."""

from collections.abc import Iterable, Sequence

from axletree import _core
from axletree._base.native import Attrs, Callee, default_context, execute
from axletree._core import DType, Handle
from axletree._tensors.scope import PLAIN, Step, current_scope
from axletree._tensors.tensor import Tensor, detached

# Its decorators do the commonest cases of a function in C++, with the same result.
shortcuts = _core.Shortcuts(default_context, Tensor, current_scope, PLAIN)


@shortcuts.apply
def apply(op: str, inputs: Sequence[Tensor], attrs: Attrs = ()) -> Tensor:
    """Execute or trace a primitive that has one output, and record it."""
    return apply_all(op, inputs, attrs)[0]


def apply_all(op: str, inputs: Sequence[Tensor], attrs: Attrs = ()) -> list[Tensor]:
    """The same for a primitive with any number of outputs."""
    outputs, scope = run(op, inputs, attrs), current_scope()
    if scope.is_recording:
        scope.record(Step(op, inputs, attrs), outputs)
    return outputs


def run(callee: Callee, inputs: Sequence[Tensor], attrs: Attrs = ()) -> list[Tensor]:
    """Execute or trace a primitive or a function, unseen by tapes and accumulators."""
    scope = current_scope()
    return list(map(Tensor, scope.runner._run(callee, inputs, attrs, scope)))


def constant(value: Handle) -> Tensor:
    """Bring a value from the host into the current graph, or onto the current device."""
    scope = current_scope()
    if not scope.device and not scope.runner.is_tracing:
        return Tensor(value)
    if scope.runner.is_tracing:  # A graph must not change with an array that it shares.
        value = execute("astype", (value,), (("dtype", value.dtype),))
    return run("constant", (), (("dtype", value.dtype), ("value", value)))[0]


def identity(x: Tensor) -> Tensor:
    """Return the same value as a new tensor, which has its own gradient and can change alone."""
    if current_scope() is PLAIN:
        return detached(x)
    return apply("identity_n", (x,), (("T", (x.dtype,)),))


def cast(x: Tensor, dtype: DType) -> Tensor:
    return x if x._dtype is dtype else apply("astype", (x,), (("dtype", dtype),))


def count_along(x: Tensor, axes: Iterable[int]) -> Tensor:
    """Return the product of some lengths as a tensor, so they need not be known while tracing."""
    return apply("size", (x,), (("axes", tuple(axes)),))


def positions_along(x: Tensor, axis: int) -> Tensor:
    """Return `arange(x.shape[axis])`, even if that length is unknown while tracing."""
    return apply("positions", (x,), (("axis", axis),))
