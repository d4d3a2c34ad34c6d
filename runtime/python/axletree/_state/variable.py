"""Variables: values that change, also in traced functions and on other devices."""

import itertools
from collections.abc import Callable
from typing import Any, Self

from axletree._base.dtypes import INEXACT, RESOURCE, level_of
from axletree._base.shapes import Lengths
from axletree._core import DType
from axletree._ops.creation import asarray
from axletree._ops.indexing import with_item
from axletree._ops.inputs import as_input
from axletree._ops.operators import BINARY_OPERATORS
from axletree._tensors.dispatch import apply, cast, run
from axletree._tensors.operands import promote
from axletree._tensors.scope import current_scope
from axletree._tensors.tensor import Operand, Tensor, TensorLike, handle_of, lengths_of, tensor_of
from axletree.errors import FailedPreconditionError

_numbers = itertools.count()


class Trainable(Tensor):
    """The resource of a variable that tapes watch without being asked."""

    __slots__ = ()


class Variable(TensorLike):
    """Holds a tensor of a fixed type and shape. An op that is given a variable reads it.

    Assigning to an index, or an operator such as `-=`, assigns to the variable.
    One that is made in a `Graph` has a value of its own in each session, starting from `initial`.
    """

    __slots__ = ("__weakref__", "_content", "_dtype", "_resource", "_shape")

    def __init__(
        self, initial: object, /, *, dtype: DType | None = None, trainable: bool = True
    ) -> None:
        name = shared_name("Variable", "")
        value = asarray(initial, dtype=dtype, copy=True)
        self._dtype, self._shape = value.dtype, lengths_of(value)
        self._content = ("dtype", self._dtype), ("shape", self._shape)
        attrs = *self._content, ("shared_name", name), ("initial_types", (value.dtype,))
        (resource,) = run("variable", (value,), attrs)
        is_watched = trainable and value.dtype in INEXACT
        self._resource = Trainable(handle_of(resource)) if is_watched else resource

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

    def __setitem__(self, key: object, value: object) -> None:
        self.assign(with_item(self.read(), key, value))

    def __iadd__(self, delta: Operand) -> Self:  # type: ignore[override]
        """As with `assign_add`, threads lose no update."""
        step = _narrowed(promote("assign_add", self, delta)[1], self)
        self.assign_add(apply("broadcast_like", (step, self.read())))
        return self

    def __isub__(self, delta: Operand) -> Self:  # type: ignore[override]
        return self.__iadd__(-promote("assign_add", self, delta)[1])

    _read = read

    def _lengths(self) -> Lengths:
        return self._shape

    def __repr__(self) -> str:
        return f"Variable(shape={self._shape}, dtype={self._dtype.name})"


def _narrowed(value: Tensor, variable: Variable) -> Tensor:
    """As in NumPy, an operator in place keeps the type if the result is of the same family."""
    return (
        cast(value, variable.dtype) if level_of(value.dtype) == level_of(variable.dtype) else value
    )


def _assigning(function: Callable[[Any, Any], Tensor]) -> Callable[[Variable, Operand], Variable]:
    def method(self: Variable, other: Operand) -> Variable:
        self.assign(_narrowed(function(self, other), self))
        return self

    return method


for _name in BINARY_OPERATORS.keys() - {"add", "sub"}:
    setattr(Variable, f"__i{_name}__", _assigning(BINARY_OPERATORS[_name]))


def with_resource(like: Variable, resource: Tensor) -> Variable:
    """Return a variable of the same type and shape, which is the given resource."""
    other = object.__new__(Variable)
    other._dtype, other._shape, other._content = like._dtype, like._shape, like._content
    other._resource = resource
    return other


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
    return x.dtype in INEXACT or x.dtype is RESOURCE
