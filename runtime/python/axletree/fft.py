"""Discrete Fourier transforms, as in the array API standard.

`n` and `s` cut the input or pad it with zeros. `norm` says which direction divides by the length.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from axletree._base.dtypes import COMPLEXES, common_dtype
from axletree._base.shapes import Ints, as_int, as_ints, axis_index
from axletree._core import DType
from axletree._ops import reductions
from axletree._ops.arithmetic import conj, real
from axletree._ops.creation import arange, astype, zeros
from axletree._ops.manipulation import concat, take
from axletree._ops.rearranging import along, roll
from axletree._tensors.dispatch import apply, cast, identity
from axletree._tensors.operands import inexact
from axletree._tensors.tensor import Tensor, TensorLike, tensor_of
from axletree.errors import InvalidArgumentError

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

_Norm: TypeAlias = Literal["backward", "ortho", "forward"]

# The power of the length that a forward transform is divided by. The inverse takes the rest of 1.
_POWERS = {"backward": 0, "ortho": 0.5, "forward": 1}


def fft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Transform along one axis."""
    return _transform("fft", x, n, axis, norm, inverse=False)


def ifft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Undo `fft`."""
    return _transform("ifft", x, n, axis, norm, inverse=True)


def rfft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Transform real numbers, and keep only the frequencies that are not negative."""
    tensor = tensor_of("rfft", x)
    if tensor.dtype in COMPLEXES:
        raise InvalidArgumentError(f"rfft: expected real numbers, got {tensor.dtype.name}")
    whole = _transform("rfft", tensor, n, axis, norm, inverse=False)
    return along(whole, axis, slice(_length("rfft", whole, axis) // 2 + 1))


def irfft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Undo `rfft`. `n` is the length of the result, which is even by default."""
    tensor = tensor_of("irfft", x)
    count = _checked("irfft", 2 * (_length("irfft", tensor, axis) - 1) if n is None else n)
    half = _resized("irfft", tensor, count // 2 + 1, axis)
    mirror = conj(along(half, axis, slice((count - 1) // 2, 0, -1)))
    return real(
        _transform("irfft", concat([half, mirror], axis=axis), None, axis, norm, inverse=True)
    )


def hfft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Transform the first half of a Hermitian signal, whose spectrum is real."""
    return irfft(conj(x), n=n, axis=axis, norm=_opposite(norm))


def ihfft(
    x: TensorLike, /, *, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Tensor:
    """Undo `hfft`."""
    return conj(rfft(x, n=n, axis=axis, norm=_opposite(norm)))


def fftn(
    x: TensorLike,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = "backward",
) -> Tensor:
    """Transform along several axes, by default all."""
    return _in_turn(fft, x, _plan("fftn", x, s, axes), norm)


def ifftn(
    x: TensorLike,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = "backward",
) -> Tensor:
    """Undo `fftn`."""
    return _in_turn(ifft, x, _plan("ifftn", x, s, axes), norm)


def rfftn(
    x: TensorLike,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = "backward",
) -> Tensor:
    """Apply `rfft` along the last of several axes, and `fft` along the others."""
    plan = _plan("rfftn", x, s, axes)
    return _in_turn(fft, _in_turn(rfft, x, plan[-1:], norm), plan[:-1], norm)


def irfftn(
    x: TensorLike,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = "backward",
) -> Tensor:
    """Undo `rfftn`."""
    plan = _plan("irfftn", x, s, axes)
    return _in_turn(irfft, _in_turn(ifft, x, plan[:-1], norm), plan[-1:], norm)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return the frequency of each result of `fft`, for samples that are `d` apart."""
    count = _checked("fftfreq", n)
    cycles = (arange(count) + count // 2) % count - count // 2
    return astype(cycles / (count * d), dtype or DType.float64, device=device)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return the frequency of each result of `rfft`, for samples that are `d` apart."""
    count = _checked("rfftfreq", n)
    return astype(arange(count // 2 + 1) / (count * d), dtype or DType.float64, device=device)


def fftshift(x: TensorLike, /, *, axes: Ints | None = None) -> Tensor:
    """Move the frequency zero to the middle of some axes, by default of all."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: TensorLike, /, *, axes: Ints | None = None) -> Tensor:
    """Undo `fftshift`."""
    return _shift("ifftshift", x, axes, -1)


def _transform(
    op: str, x: TensorLike, n: int | None, axis: int, norm: _Norm, *, inverse: bool
) -> Tensor:
    if norm not in _POWERS:
        raise InvalidArgumentError(f"{op}: norm is {norm!r}, expected one of {list(_POWERS)}")
    tensor = inexact(tensor_of(op, x))
    count = _checked(op, _length(op, tensor, axis) if n is None else n)
    signal = cast(_resized(op, tensor, count, axis), common_dtype(tensor.dtype, DType.complex64))
    result = apply("fft", (signal,), (("axis", operator.index(axis)), ("inverse", inverse)))
    power = 1 - _POWERS[norm] if inverse else _POWERS[norm]
    return result * float(count**-power) if power else result


def _length(op: str, x: Tensor, axis: int) -> int:
    return operator.index(x.shape[axis_index(op, axis, x.ndim)])


def _checked(op: str, n: int) -> int:
    if (count := as_int(op, "n", n)) < 1:
        raise InvalidArgumentError(f"{op}: the length is {count}, expected at least 1")
    return count


def _resized(op: str, x: Tensor, count: int, axis: int) -> Tensor:
    missing = count - _length(op, x, axis)
    if missing <= 0:
        return along(x, axis, slice(count)) if missing else x
    # A sum of no elements is a slice of zeros, even if the other lengths are unknown.
    zero = reductions.sum(along(x, axis, slice(0)), axis=axis, dtype=x.dtype, keepdims=True)
    return concat([x, take(zero, zeros(missing, dtype=DType.int64), axis=axis)], axis=axis)


def _opposite(norm: _Norm) -> _Norm:
    return "forward" if norm == "backward" else "backward" if norm == "forward" else norm


def _plan(
    op: str, x: TensorLike, s: Sequence[int] | None, axes: Sequence[int] | None
) -> list[tuple[int | None, int]]:
    """Pair each axis with its length. A length of -1 is that of the input."""
    tensor = tensor_of(op, x)
    chosen = range(-(tensor.ndim if s is None else len(s)), 0) if axes is None else axes
    if s is None:
        return [(None, axis) for axis in chosen]
    if len(s) != len(chosen):
        raise InvalidArgumentError(f"{op}: there are {len(s)} lengths for {len(chosen)} axes")
    return [
        (_length(op, tensor, axis) if n == -1 else n, axis)
        for n, axis in zip(s, chosen, strict=True)
    ]


def _in_turn(
    transform: Callable[..., Tensor], x: TensorLike, plan: list[tuple[int | None, int]], norm: _Norm
) -> Tensor:
    result = identity(tensor_of(transform.__name__, x))
    for n, axis in plan:
        result = transform(result, n=n, axis=axis, norm=norm)
    return result


def _shift(op: str, x: TensorLike, axes: Ints | None, direction: int) -> Tensor:
    tensor = tensor_of(op, x)
    chosen = tuple(range(tensor.ndim)) if axes is None else as_ints(op, "axes", axes)
    return roll(
        tensor, [direction * (_length(op, tensor, axis) // 2) for axis in chosen], axis=chosen
    )
