"""Variables: the one kind of tensor that changes."""

import copy
import itertools

from axletree._core import DType, Handle
from axletree._creation import asarray
from axletree._dtypes import FLOATS, RESOURCE
from axletree._inputs import as_input
from axletree._scope import current_scope
from axletree._shapes import Lengths
from axletree._tensor import Tensor, TensorLike, apply, run, tensor_of
from axletree.errors import FailedPreconditionError

_numbers = itertools.count()


class Trainable(Tensor):
    """The resource of a variable that tapes watch without being asked."""

    __slots__ = ()


class Variable(TensorLike):
    """Holds a tensor of a fixed type and shape. An op that is given a variable reads it.

    One that is made in a `Graph` has a value of its own in each session, starting from `initial`.
    """

    __slots__ = ("__weakref__", "_content", "_dtype", "_resource", "_shape")

    def __init__(
        self, initial: object, /, *, dtype: DType | None = None, trainable: bool = True
    ) -> None:
        name = shared_name("Variable", "")
        value = asarray(initial, dtype=dtype, copy=True)
        self._dtype, self._shape = value.dtype, value._lengths()
        self._content = ("dtype", self._dtype), ("shape", self._shape)
        attrs = *self._content, ("shared_name", name), ("initial_types", (value.dtype,))
        (resource,) = run("variable", (value,), attrs)
        is_watched = trainable and value.dtype in FLOATS
        self._resource = Trainable(resource._handle) if is_watched else resource

    def _with_resource(self, resource: Tensor) -> "Variable":
        """Return a variable like this one, which is the given resource."""
        other = copy.copy(self)
        other._resource = resource
        return other

    @property
    def trainable(self) -> bool:
        """Whether a tape watches it when it is read. Only floats can be trained."""
        return isinstance(self._resource, Trainable)

    @property
    def device(self) -> str:
        return self._resource.device

    def read(self) -> Tensor:
        """Return the present value, which later assignments leave as it is."""
        return apply("read_variable", (self._resource,), self._content)

    def assign(self, value: object, /) -> Tensor:
        """Replace the value, and return the new one."""
        return self._update("assign_variable", value)

    def assign_add(self, delta: object, /) -> Tensor:
        """Add to the value in one step, so that threads lose no update, and return the sum."""
        return self._update("assign_add_variable", delta)

    def _update(self, op: str, value: object) -> Tensor:
        return run(op, (self._resource, as_input(op, value, self._dtype)))[0]

    _read = read

    def _lengths(self) -> Lengths:
        return self._shape

    def _value(self) -> Handle:
        return self.read()._handle

    def __repr__(self) -> str:
        return f"Variable(shape={self._shape}, dtype={self._dtype.name})"


def shared_name(kind: str, name: str) -> str:
    """Give a new resource the name by which each run of a session finds it again."""
    runner = current_scope().runner
    if runner.is_tracing and not runner.can_hold_state:
        raise FailedPreconditionError(
            f"{kind}: one cannot be made while a function is traced; make it before the call"
        )
    return (name or f"{kind}#{next(_numbers)}") if runner.is_tracing else ""


def source_of(op: str, x: object) -> Tensor:
    """Return the tensor that gradients are with respect to."""
    return x._resource if isinstance(x, Variable) else tensor_of(op, x)


def is_differentiable(x: Tensor) -> bool:
    return x._dtype in FLOATS or x._dtype is RESOURCE
