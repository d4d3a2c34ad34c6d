"""Gives tensors, and lengths that are unknown while tracing, the members that run ops."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from axletree._base.shapes import UnknownLength
from axletree._ops import arithmetic, comparisons
from axletree._ops.creation import asarray
from axletree._ops.indexing import get_item, set_item
from axletree._ops.matrices import matmul, matrix_transpose
from axletree._tensors.dispatch import identity, shortcuts
from axletree._tensors.operands import NUMBERS, as_tensor, is_operand
from axletree._tensors.placement import to_device
from axletree._tensors.tensor import Tensor, TensorLike, tensor_of
from axletree.errors import InvalidArgumentError

_Function: TypeAlias = Callable[[Any, Any], Tensor]

_ARITHMETIC: dict[str, _Function] = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floor_divide,
    "mod": arithmetic.remainder,
    "pow": arithmetic.pow,
}
# Each of these also has a reflected form, such as `__radd__`.
BINARY_OPERATORS: dict[str, _Function] = {
    **_ARITHMETIC,
    "matmul": matmul,
    "and": comparisons.bitwise_and,
    "or": comparisons.bitwise_or,
    "xor": comparisons.bitwise_xor,
    "lshift": comparisons.bitwise_left_shift,
    "rshift": comparisons.bitwise_right_shift,
}
_COMPARISONS: dict[str, _Function] = {
    "eq": comparisons.equal,
    "ne": comparisons.not_equal,
    "lt": comparisons.less,
    "le": comparisons.less_equal,
    "gt": comparisons.greater,
    "ge": comparisons.greater_equal,
}
# For two tensors of one type, these functions only run the primitive of the same name.
_PRIMITIVES = {"add", "subtract", "multiply", "pow", "matmul"} | {
    function.__name__ for function in _COMPARISONS.values()
}


def _operator(function: _Function) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        return function(self, other) if is_operand(other) else NotImplemented

    op = function.__name__
    return shortcuts.operator(op, method) if op in _PRIMITIVES else method


def _reflected(function: _Function) -> _Function:
    return lambda self, other: function(other, self)


def _of_lengths(function: _Function) -> Callable[[Any, Any], Any]:
    """The result stays a number, so that it too takes the type of a tensor that it meets."""

    def method(self: UnknownLength, other: Any) -> Any:
        if not isinstance(other, NUMBERS):
            return NotImplemented
        return UnknownLength(function(as_tensor("length", self), other))

    return method


def _comparing_lengths(name: str) -> Callable[[Any, Any], Any]:
    def method(self: UnknownLength, other: Any) -> Any:
        if not isinstance(other, NUMBERS):
            return NotImplemented
        if type(other) is UnknownLength and self.tensor is other.tensor and self.axis == other.axis:
            return getattr(operator, name)(0, 0)
        return _COMPARISONS[name](as_tensor("length", self), other)

    return method


def _transpose(x: TensorLike) -> Tensor:
    """The transpose of a matrix."""
    if x.ndim != 2:
        raise InvalidArgumentError(f"T: shape {x.shape} is not that of a matrix; use mT")
    return matrix_transpose(x)


def _rows(x: TensorLike) -> Iterator[Tensor]:
    return map(identity(tensor_of("iter", x)).__getitem__, range(len(x)))


def _define(owner: type, **members: object) -> None:
    for name, member in members.items():
        setattr(owner, name, member)


for _name, _function in BINARY_OPERATORS.items():
    setattr(TensorLike, f"__{_name}__", _operator(_function))
    setattr(TensorLike, f"__r{_name}__", _operator(_reflected(_function)))
for _name, _function in _ARITHMETIC.items():
    setattr(UnknownLength, f"__{_name}__", _of_lengths(_function))
    setattr(UnknownLength, f"__r{_name}__", _of_lengths(_reflected(_function)))
for _name, _function in _COMPARISONS.items():
    setattr(TensorLike, f"__{_name}__", _operator(_function))
    setattr(UnknownLength, f"__{_name}__", _comparing_lengths(_name))

_define(
    TensorLike,
    __pos__=arithmetic.positive,
    __neg__=arithmetic.negative,
    __abs__=arithmetic.abs,
    __invert__=comparisons.bitwise_invert,
    __getitem__=get_item,
    __iter__=_rows,
    T=property(_transpose),
    mT=property(matrix_transpose),
)
_define(Tensor, __setitem__=set_item, __copy__=lambda x: asarray(x, copy=True), to_device=to_device)
_define(UnknownLength, __neg__=lambda self: self * -1)
