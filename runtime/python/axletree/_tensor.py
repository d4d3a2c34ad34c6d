"""The tensor class, and the one path from its operators to the core."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from axletree import _core
from axletree._arrays import from_array
from axletree._core import DType, Handle
from axletree._dtypes import INTEGERS
from axletree._lists import from_elements, from_nested
from axletree._native import Attrs, Callee, execute
from axletree._promotion import Scalar, common_dtype, dtype_with_scalar
from axletree._readable import Readable
from axletree._scope import PLAIN, Gradients, Override, Step, current_scope
from axletree._shapes import Lengths, UnevenError
from axletree._subscripts import parse_subscript
from axletree.errors import InvalidArgumentError

Operand: TypeAlias = "TensorLike | Scalar"

_MOST_ENTRIES_SHOWN = 1000


def _operator(op: str, *, reflected: bool = False) -> Callable[[TensorLike, Operand], Tensor]:
    is_direct = not reflected and op != "divide"
    fixed_type = DType.bool if op.endswith(("equal", "less", "greater")) else None
    new = object.__new__

    def method(self: TensorLike, other: Operand) -> Tensor:
        # The commonest case skips all further calls, each of which costs a tenth of a small op.
        if (
            type(self) is Tensor
            and type(other) is Tensor
            and is_direct
            and self._dtype is other._dtype
            and current_scope() is PLAIN
        ):
            result = new(Tensor)
            result._handle = execute(op, (self._handle, other._handle), ())
            result._dtype = self._dtype if fixed_type is None else fixed_type
            result._notes = None
            return result
        if not _is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return binary(op, other, self) if reflected else binary(op, self, other)

    return method


class TensorLike(Readable):
    """A tensor or a variable: what ops take."""

    __slots__ = ()

    # Makes `numpy_array + tensor` come here, rather than turn the tensor into a NumPy array.
    __array_priority__ = 100

    def _read(self) -> Tensor:
        raise NotImplementedError

    __add__ = _operator("add")
    __radd__ = _operator("add", reflected=True)
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", reflected=True)
    __mul__ = _operator("multiply")
    __rmul__ = _operator("multiply", reflected=True)
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", reflected=True)
    __floordiv__ = _operator("floor_divide")
    __rfloordiv__ = _operator("floor_divide", reflected=True)
    __mod__ = _operator("remainder")
    __rmod__ = _operator("remainder", reflected=True)
    __pow__ = _operator("pow")
    __rpow__ = _operator("pow", reflected=True)
    __matmul__ = _operator("matmul")
    __rmatmul__ = _operator("matmul", reflected=True)
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __and__ = __rand__ = _operator("logical_and")
    __or__ = __ror__ = _operator("logical_or")
    __xor__ = __rxor__ = _operator("logical_xor")

    def __pos__(self) -> Tensor:
        return self._read()

    def __neg__(self) -> Tensor:
        return unary("negative", self)

    def __abs__(self) -> Tensor:
        return unary("abs", self)

    def __invert__(self) -> Tensor:
        return unary("logical_not", self)

    def __getitem__(self, key: object) -> Tensor:
        x, (bounds, new_axes, indices, axis) = self._read(), parse_subscript(key, self)
        if bounds:
            x = apply("slice", (x,), bounds)
        if new_axes:
            x = apply("expand_dims", (x,), (("axes", new_axes),))
        if indices is None:
            return x
        return apply("take", (x, as_indices("index", indices)), (("axis", axis),))

    def __iter__(self) -> Iterator[Tensor]:
        return map(self._read().__getitem__, range(len(self)))

    @property
    def mT(self) -> Tensor:  # noqa: N802
        """The tensor with its last two axes swapped."""
        if self.ndim < 2:
            raise InvalidArgumentError(f"matrix_transpose: shape {self.shape} has too few axes")
        return unary("permute_dims", self, (("axes", (*range(self.ndim - 2), -1, -2)),))

    @property
    def T(self) -> Tensor:  # noqa: N802
        """The transpose of a matrix."""
        if self.ndim != 2:
            raise InvalidArgumentError(f"T: shape {self.shape} is not that of a matrix; use mT")
        return self.mT


class Tensor(TensorLike):
    """An immutable array. Make one with `asarray`, `from_dlpack`, `zeros`, `ones` or `full`."""

    __slots__ = ("__weakref__", "_dtype", "_handle", "_notes")

    def __init__(self, handle: Handle, /) -> None:
        self._handle = handle
        self._dtype = handle.dtype
        self._notes: dict[object, Any] | None = None

    def _lengths(self) -> Lengths:
        try:
            return self._handle.shape
        except UnevenError as error:
            return error.common

    def _check_even(self) -> None:
        _ = self._handle.shape

    def _value(self) -> Handle:
        return self._handle

    def _read(self) -> Tensor:
        return self

    @property
    def device(self) -> str:
        """The full name of the tensor's device. A traced tensor has the empty name."""
        return self._handle.device

    def to_device(self, device: str, /) -> Tensor:
        """Copy to the first device that fits the name. Gradients flow back."""
        scope = current_scope()
        if scope.runner.is_tracing:
            with Override(device=device):
                return apply_all("identity_n", (self,), (("T", (self._dtype,)),))[0]

        def backward(gradients: Gradients) -> Gradients:
            return [None if g is None else g.to_device(self.device) for g in gradients]

        copy = Tensor(scope.runner._native.copy_to(self._handle, device))
        scope.record(Step("to_device", (self,), backward=backward), (copy,))
        return copy

    def __repr__(self) -> str:
        if self._handle.is_traced:
            return f"Tensor(traced, shape={self.partial_shape}, dtype={self.dtype.name})"
        if not self._handle.is_on_host:
            summary = _core.summary(self._handle) or f"shape={self.shape}"
            return f"Tensor({summary}, dtype={self.dtype.name}, device={self.device!r})"
        if self.size == 0 or self.size > _MOST_ENTRIES_SHOWN or not isinstance(self.dtype, DType):
            return f"Tensor(shape={self.shape}, dtype={self.dtype.name})"
        return f"Tensor({self.tolist()}, dtype={self.dtype.name})"


def run(callee: Callee, inputs: Sequence[Tensor], attrs: Attrs = ()) -> list[Tensor]:
    """Execute or trace an op, unseen by tapes and accumulators."""
    scope = current_scope()
    return list(map(Tensor, scope.runner._run(callee, inputs, attrs, scope)))


def apply_all(op: str, inputs: Sequence[Tensor], attrs: Attrs = ()) -> list[Tensor]:
    """Execute or trace a primitive, and record it."""
    outputs, scope = run(op, inputs, attrs), current_scope()
    if scope.is_recording:
        scope.record(Step(op, inputs, attrs), outputs)
    return outputs


def apply(op: str, inputs: Sequence[Tensor], attrs: Attrs = ()) -> Tensor:
    if current_scope() is PLAIN:
        return Tensor(execute(op, tuple([x._handle for x in inputs]), attrs))
    return apply_all(op, inputs, attrs)[0]


def constant(value: Handle) -> Tensor:
    """Bring a value from the host into the current graph, or onto the current device."""
    scope = current_scope()
    if not scope.device and not scope.runner.is_tracing:
        return Tensor(value)
    if scope.runner.is_tracing:  # A graph must not change with an array that it shares.
        value = execute("astype", (value,), (("dtype", value.dtype),))
    return run("constant", (), (("dtype", value.dtype), ("value", value)))[0]


def scalar(op: str, value: Scalar, dtype: DType) -> Tensor:
    return constant(from_elements(op, [value], (), dtype))


def tensor_of(op: str, x: object) -> Tensor:
    if not isinstance(x, TensorLike):
        raise TypeError(f"{op}: expected a tensor, got {type(x).__name__}; use asarray")
    return x._read()


def as_indices(op: str, indices: object) -> Tensor:
    if isinstance(indices, list):
        return constant(from_nested(op, indices, None if indices else DType.int64))
    return _as_tensor(op, indices)


def cast(x: Tensor, dtype: DType) -> Tensor:
    return x if x._dtype is dtype else apply("astype", (x,), (("dtype", dtype),))


def cast_integers_to_float(x: Tensor) -> Tensor:
    return cast(x, DType.float64) if x._dtype in INTEGERS else x


def unary(op: str, x: TensorLike, attrs: Attrs = ()) -> Tensor:
    return apply(op, (tensor_of(op, x),), attrs)


def binary(op: str, x: Operand, y: Operand) -> Tensor:
    x, y = promote(op, x, y)
    if op == "divide":
        x, y = cast_integers_to_float(x), cast_integers_to_float(y)
    return apply(op, (x, y))


def promote(op: str, x: Operand, y: Operand) -> tuple[Tensor, Tensor]:
    """Bring two operands to one type."""
    if isinstance(x, int | float):
        if isinstance(y, int | float):
            raise TypeError(f"{op}: at least one operand must be a tensor")
        right, left = promote(op, y, x)
        return left, right
    left = _as_tensor(op, x)
    if isinstance(y, int | float):
        dtype = dtype_with_scalar(op, left._dtype, y)
        return cast(left, dtype), scalar(op, y, dtype)
    right = _as_tensor(op, y)
    dtype = common_dtype(op, left._dtype, right._dtype)
    return cast(left, dtype), cast(right, dtype)


def _is_operand(value: object) -> bool:
    return isinstance(value, int | float) or hasattr(value, "__array__")


def _as_tensor(op: str, value: object) -> Tensor:
    if not isinstance(value, TensorLike) and hasattr(value, "__array__"):
        # A tape or an asynchronous op reads it later, when its owner may have changed it.
        return constant(from_array(op, value, copy=None if current_scope() is PLAIN else True))
    return tensor_of(op, value)
