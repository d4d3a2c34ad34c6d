"""The tensor class: what can be read from a tensor without running an op."""

from __future__ import annotations

import importlib
import math
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeAlias

from axletree import _core
from axletree._base.dtypes import INTEGERS, Scalar
from axletree._base.shapes import (
    Lengths,
    PartialShape,
    TensorSpec,
    UnevenError,
    UnknownLength,
    any_spec,
)
from axletree._core import DType, Handle
from axletree._interop.arrays import DLPACK_CPU, to_capsule
from axletree._interop.lists import to_elements, to_nested
from axletree.errors import InvalidArgumentError

_MOST_ENTRIES_SHOWN = 1000

Operand: TypeAlias = "TensorLike | Scalar"
_Unary: TypeAlias = "Callable[[Any], Tensor]"
_Binary: TypeAlias = "Callable[[Any, Operand], Tensor]"


class TensorLike:
    """A tensor or a variable: what ops take."""

    __slots__ = ()

    # Makes `numpy_array + tensor` come here, rather than turn the tensor into a NumPy array.
    __array_priority__ = 100
    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    # These run ops, so `_ops/operators.py` defines them. Ops build on this class, not the reverse.
    __add__: ClassVar[_Binary]
    __radd__: ClassVar[_Binary]
    __sub__: ClassVar[_Binary]
    __rsub__: ClassVar[_Binary]
    __mul__: ClassVar[_Binary]
    __rmul__: ClassVar[_Binary]
    __truediv__: ClassVar[_Binary]
    __rtruediv__: ClassVar[_Binary]
    __floordiv__: ClassVar[_Binary]
    __rfloordiv__: ClassVar[_Binary]
    __mod__: ClassVar[_Binary]
    __rmod__: ClassVar[_Binary]
    __pow__: ClassVar[_Binary]
    __rpow__: ClassVar[_Binary]
    __matmul__: ClassVar[_Binary]
    __rmatmul__: ClassVar[_Binary]
    __and__: ClassVar[_Binary]
    __rand__: ClassVar[_Binary]
    __or__: ClassVar[_Binary]
    __ror__: ClassVar[_Binary]
    __xor__: ClassVar[_Binary]
    __rxor__: ClassVar[_Binary]
    __lshift__: ClassVar[_Binary]
    __rlshift__: ClassVar[_Binary]
    __rshift__: ClassVar[_Binary]
    __rrshift__: ClassVar[_Binary]
    __eq__: ClassVar[_Binary]  # type: ignore[assignment]
    __ne__: ClassVar[_Binary]  # type: ignore[assignment]
    __lt__: ClassVar[_Binary]
    __le__: ClassVar[_Binary]
    __gt__: ClassVar[_Binary]
    __ge__: ClassVar[_Binary]
    __pos__: ClassVar[_Unary]
    __neg__: ClassVar[_Unary]
    __abs__: ClassVar[_Unary]
    __invert__: ClassVar[_Unary]
    __getitem__: ClassVar[Callable[[Any, object], Tensor]]
    __setitem__: ClassVar[Callable[[Any, object, object], None]]
    __iter__: ClassVar[Callable[[Any], Iterator[Tensor]]]
    T: Tensor
    mT: Tensor  # noqa: N815

    _dtype: DType
    # Unlike a method, this getter starts no Python call. Most ops read it.
    dtype: DType = property(operator.attrgetter("_dtype"))  # type: ignore[assignment]

    def _read(self) -> Tensor:
        raise NotImplementedError

    def _lengths(self) -> Lengths:
        raise NotImplementedError

    def _check_even(self) -> None:
        """Raise an UnevenError if that is why a length is unknown."""

    @property
    def device(self) -> str:
        """The full name of the device. A traced tensor has the empty name."""
        raise NotImplementedError

    @property
    def shape(self) -> tuple[Any, ...]:
        """The lengths of the axes. While tracing, one that is not known yet prints as `?`."""
        lengths = self._lengths()
        if lengths is not None and None not in lengths:
            return lengths
        self._check_even()
        if lengths is None:
            raise InvalidArgumentError("the rank of this tensor is unknown; declare its shape")
        return tuple(UnknownLength(self, i) if n is None else n for i, n in enumerate(lengths))

    @property
    def partial_shape(self) -> PartialShape:
        return PartialShape(self._lengths())

    @property
    def ndim(self) -> int:
        lengths = self._lengths()
        return len(self.shape if lengths is None else lengths)

    @property
    def size(self) -> int:
        return math.prod(self.partial_shape.to_tuple())

    def __len__(self) -> int:
        if not self.shape or not isinstance(self.shape[0], int):
            raise TypeError(f"a tensor of shape {self.shape} has no length")
        return int(self.shape[0])

    def tolist(self) -> Any:
        """Return the elements as nested lists, or as a Python scalar if there are no axes."""
        return to_nested(self._read()._handle)

    def item(self) -> Any:
        """Return the only element as a Python scalar."""
        if self.size != 1:
            raise InvalidArgumentError(f"item: shape {self.shape} does not hold just one element")
        return to_elements(self._read()._handle)[0]

    def __bool__(self) -> bool:
        if self._read()._handle.is_traced:
            raise InvalidArgumentError(
                "a traced tensor has no value for Python to branch on; use ax.cond or ax.while_loop"
            )
        return bool(self._scalar("bool"))

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        if self.dtype not in INTEGERS:
            raise TypeError(f"a {self.dtype.name} tensor cannot be an index")
        return int(self)

    def __format__(self, spec: str) -> str:
        return format(self._scalar("formatted text"), spec) if spec else str(self)

    def _scalar(self, target: str) -> Any:
        if self.shape:
            raise TypeError(f"only a tensor of shape () converts to {target}, not {self.shape}")
        return to_elements(self._read()._handle)[0]

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version not in (None, *(f"{year}.12" for year in range(2021, 2026))):
            raise InvalidArgumentError(f"version {api_version!r} of the array API is not supported")
        return sys.modules["axletree"]

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return to_capsule(self._read()._handle, stream, max_version, dl_device, copy)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = importlib.import_module("numpy")  # Only NumPy calls this, so it is loaded.
        shared = numpy.from_dlpack(self)
        if copy is None:  # NumPy 1 neither passes nor accepts `copy`.
            return numpy.asarray(shared, dtype=dtype)
        return numpy.asarray(shared, dtype=dtype, copy=copy)


class Tensor(TensorLike):
    """An array. Make one with `asarray`, `from_dlpack`, `zeros`, `ones` or `full`.

    Assigning to an index gives this object a new value. No other tensor changes with it.
    """

    __slots__ = ("__weakref__", "_dtype", "_handle", "_notes")

    __copy__: ClassVar[_Unary]
    to_device: ClassVar[Callable[..., Tensor]]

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

    def _read(self) -> Tensor:
        return self

    @property
    def device(self) -> str:
        return self._handle.device

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.__copy__()

    def __repr__(self) -> str:
        if self._handle.is_traced:
            return f"Tensor(traced, shape={self.partial_shape}, dtype={self.dtype.name})"
        if not self._handle.is_on_host:
            summary = _core.summary(self._handle) or f"shape={self.shape}"
            return f"Tensor({summary}, dtype={self.dtype.name}, device={self.device!r})"
        if self.size == 0 or self.size > _MOST_ENTRIES_SHOWN or not isinstance(self.dtype, DType):
            return f"Tensor(shape={self.shape}, dtype={self.dtype.name})"
        return f"Tensor({self.tolist()}, dtype={self.dtype.name})"


def tensor_of(op: str, x: object) -> Tensor:
    """Check an argument, and read it if it is a variable."""
    if type(x) is Tensor:
        return x
    if not isinstance(x, TensorLike):
        raise TypeError(f"{op}: expected a tensor, got {type(x).__name__}; use asarray")
    return x._read()


def handle_of(x: Tensor) -> Handle:
    return x._handle


def lengths_of(x: TensorLike) -> Lengths:
    return x._lengths()


def rank_of(x: Tensor) -> int:
    """Return the number of axes, or a negative number if that is unknown."""
    try:
        return x._handle.rank
    except UnevenError as error:
        return -1 if error.common is None else len(error.common)


def spec_of(x: TensorLike, name: str = "") -> TensorSpec:
    return any_spec(x._lengths(), x.dtype, name)


def is_traced(x: Tensor) -> bool:
    return x._handle.is_traced


def detached(x: Tensor) -> Tensor:
    """Return another object with the same value, of which tapes and accumulators know nothing."""
    return Tensor(x._handle)


def become(x: Tensor, value: Tensor) -> None:
    """Give `x` the value of a new tensor, and its place on every tape."""
    x._handle, x._notes = value._handle, value._notes


def known_shape(op: str, x: TensorLike) -> tuple[int, ...]:
    if not x.partial_shape.is_complete:
        raise InvalidArgumentError(
            f"{op}: shape {x.partial_shape} is not fully known; declare it in the signature"
        )
    return x.shape


def check_like(x: TensorLike, like: TensorLike | TensorSpec, subject: str) -> None:
    shape = like.partial_shape if isinstance(like, TensorLike) else like.shape
    if x.dtype is not like.dtype or not shape.is_compatible(x._lengths()):
        raise InvalidArgumentError(
            f"{subject} is {x.dtype.name}{x.partial_shape}, expected {like.dtype.name}{shape}"
        )
