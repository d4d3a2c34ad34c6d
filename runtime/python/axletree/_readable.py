"""Reading a tensor or a variable from Python, and from other array libraries."""

import importlib
import math
from typing import Any

from axletree import _core
from axletree._core import DType, Handle
from axletree._dtypes import INTEGERS
from axletree._lists import to_elements, to_nested
from axletree._shapes import Lengths, PartialShape, TensorSpec, UnknownLength
from axletree.errors import InvalidArgumentError

_DLPACK_CPU = (1, 0)


class Readable:
    __slots__ = ()

    _dtype: DType

    def _lengths(self) -> Lengths:
        raise NotImplementedError

    def _value(self) -> Handle:
        raise NotImplementedError

    def _check_even(self) -> None:
        """Raise an UnevenError if that is why a length is unknown."""

    @property
    def dtype(self) -> DType:
        return self._dtype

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

    def _check_like(self, like: "Readable | TensorSpec", subject: str) -> None:
        shape = like.partial_shape if isinstance(like, Readable) else like.shape
        if self.dtype is not like.dtype or not shape.is_compatible(self._lengths()):
            raise InvalidArgumentError(
                f"{subject} is {self.dtype.name}{self.partial_shape}, "
                f"expected {like.dtype.name}{shape}"
            )

    def tolist(self) -> Any:
        """Return the elements as nested lists, or as a Python scalar if there are no axes."""
        return to_nested(self._value())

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
        return to_elements(self._value())[0]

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
            return _core.to_legacy_capsule(self._value(), bool(copy))
        return _core.to_capsule(self._value(), bool(copy))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = importlib.import_module("numpy")  # Only NumPy calls this, so it is loaded.
        shared = numpy.from_dlpack(self)
        if copy is None:  # NumPy 1 neither passes nor accepts `copy`.
            return numpy.asarray(shared, dtype=dtype)
        return numpy.asarray(shared, dtype=dtype, copy=copy)
