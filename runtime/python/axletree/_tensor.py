"""The tensor class, and the one path from its operators to the core."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from typing import Any, TypeAlias

from axletree import _core
from axletree._arrays import from_array
from axletree._context import execute
from axletree._core import DType, Handle
from axletree._dtypes import INTEGERS, cast_integers_to_float
from axletree._lists import to_elements, to_nested
from axletree._promotion import Scalar, promote

Operand: TypeAlias = "Tensor | Scalar"

_DLPACK_CPU = (1, 0)
_MOST_ENTRIES_SHOWN = 1000


def _operator(op: str, *, reflected: bool = False) -> Callable[[Tensor, Operand], Tensor]:
    def method(self: Tensor, other: Operand) -> Tensor:
        if not isinstance(other, Tensor) and not _is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return binary(op, other, self) if reflected else binary(op, self, other)

    return method


class Tensor:
    """An immutable array. Make one with `asarray`, `from_dlpack`, `zeros`, `ones` or `full`."""

    __slots__ = ("__weakref__", "_dtype", "_handle")

    # Makes `numpy_array + tensor` come here, rather than turn the tensor into a NumPy array.
    __array_priority__ = 100

    def __init__(self, handle: Handle, /) -> None:
        self._handle = handle
        self._dtype = handle.dtype

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._handle.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def tolist(self) -> Any:
        """Return the elements as nested lists, or as a Python scalar if there are no axes."""
        return to_nested(self._handle)

    def __repr__(self) -> str:
        if self.size == 0 or self.size > _MOST_ENTRIES_SHOWN:
            return f"Tensor(shape={self.shape}, dtype={self.dtype.name})"
        return f"Tensor({self.tolist()}, dtype={self.dtype.name})"

    def __bool__(self) -> bool:
        return bool(self._item("bool"))

    def __int__(self) -> int:
        return int(self._item("int"))

    def __float__(self) -> float:
        return float(self._item("float"))

    def __index__(self) -> int:
        if self.dtype not in INTEGERS:
            raise TypeError(f"a {self.dtype.name} tensor cannot be an index")
        return int(self)

    def _item(self, target: str) -> Any:
        if self.shape:
            raise TypeError(f"only a tensor of shape () converts to {target}, not {self.shape}")
        return to_elements(self._handle)[0]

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

    def __pos__(self) -> Tensor:
        return self

    def __neg__(self) -> Tensor:
        return unary("negative", self)

    def __abs__(self) -> Tensor:
        return unary("abs", self)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if stream is not None:
            raise BufferError(f"the CPU has no streams, got stream={stream!r}")
        if dl_device not in (None, _DLPACK_CPU):
            raise BufferError(f"cannot export to DLPack device {dl_device}")
        if max_version is None or max_version[0] < 1:
            return _core.to_legacy_capsule(self._handle, bool(copy))
        return _core.to_capsule(self._handle, bool(copy))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = importlib.import_module("numpy")  # Only NumPy calls this, so it is loaded.
        shared = numpy.from_dlpack(self)
        if copy is None:  # NumPy 1 neither passes nor accepts `copy`.
            return numpy.asarray(shared, dtype=dtype)
        return numpy.asarray(shared, dtype=dtype, copy=copy)


def handle_of(op: str, x: object) -> Handle:
    if not isinstance(x, Tensor):
        raise TypeError(f"{op}: expected a tensor, got {type(x).__name__}; use asarray")
    return x._handle


def unary(op: str, x: Tensor) -> Tensor:
    return Tensor(execute(op, (handle_of(op, x),)))


def binary(op: str, x: Operand, y: Operand) -> Tensor:
    if isinstance(x, Tensor) and isinstance(y, Tensor) and x._dtype is y._dtype:
        inputs = x._handle, y._handle
    else:
        inputs = promote(op, _unwrap(op, x), _unwrap(op, y))
    if op == "divide":
        inputs = cast_integers_to_float(inputs[0]), cast_integers_to_float(inputs[1])
    return Tensor(execute(op, inputs))


def _is_operand(value: object) -> bool:
    return isinstance(value, int | float) or hasattr(value, "__array__")


def _unwrap(op: str, value: object) -> Handle | Scalar:
    if isinstance(value, int | float):
        return value
    if not isinstance(value, Tensor) and _is_operand(value):
        return from_array(op, value, copy=None)
    return handle_of(op, value)
