"""Convolution and pooling. The axes are the batch, the channels, and then one or two of space."""

import math
from collections.abc import Callable

from axletree._base.native import Attrs
from axletree._base.shapes import Ints, as_int, as_ints
from axletree._ops import reductions
from axletree._ops.manipulation import expand_dims, reshape, squeeze
from axletree._tensors.dispatch import apply
from axletree._tensors.operands import promote
from axletree._tensors.tensor import Tensor, TensorLike, known_shape, tensor_of
from axletree.errors import InvalidArgumentError


def conv1d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    *,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters over the last axis, as PyTorch does.

    The weight has a row for each output channel, and a column for each input channel of its group.
    """
    return _convolve("conv1d", 1, x, weight, bias, groups, stride, padding, dilation)


def conv2d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    *,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters over the last two axes, as PyTorch does.

    The weight has a row for each output channel, and a column for each input channel of its group.
    """
    return _convolve("conv2d", 2, x, weight, bias, groups, stride, padding, dilation)


def max_pool1d(
    x: TensorLike,
    window: Ints,
    *,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
) -> Tensor:
    """Take the greatest of each window. The stride is by default the window."""
    return _pool("max_pool1d", 1, reductions.max, -math.inf, x, window, stride, padding, dilation)


def max_pool2d(
    x: TensorLike,
    window: Ints,
    *,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
) -> Tensor:
    """Take the greatest of each window. The stride is by default the window."""
    return _pool("max_pool2d", 2, reductions.max, -math.inf, x, window, stride, padding, dilation)


def avg_pool1d(
    x: TensorLike,
    window: Ints,
    *,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
) -> Tensor:
    """Average each window, with zeros as padding. The stride is by default the window."""
    return _pool("avg_pool1d", 1, reductions.mean, 0.0, x, window, stride, padding, dilation)


def avg_pool2d(
    x: TensorLike,
    window: Ints,
    *,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
) -> Tensor:
    """Average each window, with zeros as padding. The stride is by default the window."""
    return _pool("avg_pool2d", 2, reductions.mean, 0.0, x, window, stride, padding, dilation)


def _convolve(
    op: str,
    rank: int,
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None,
    groups: int,
    *settings: Ints,
) -> Tensor:
    images, filters = (_as_images(op, rank, each) for each in promote(op, x, weight))
    count, _, *window = known_shape(op, filters)
    attrs = ("count", count), ("groups", as_int(op, "groups", groups))
    result = apply("conv", (images, filters), attrs + _slides(op, rank, window[-rank:], *settings))
    if bias is not None:
        result = result + reshape(tensor_of(op, bias), (count, 1, 1))
    return result if rank == 2 else squeeze(result, 2)


def _pool(
    op: str,
    rank: int,
    reduce: Callable[..., Tensor],
    fill: float,
    x: TensorLike,
    window: Ints,
    stride: Ints | None,
    *settings: Ints,
) -> Tensor:
    slides = _slides(op, rank, window, window if stride is None else stride, *settings)
    windows = apply("unfold", (_as_images(op, rank, tensor_of(op, x)),), (*slides, ("fill", fill)))
    return reduce(windows, axis=2 if rank == 2 else (2, 3))


def _as_images(op: str, rank: int, x: Tensor) -> Tensor:
    """A signal is an image with a single row."""
    if x.ndim != rank + 2:
        raise InvalidArgumentError(f"{op}: shape {x.partial_shape} does not have {rank + 2} axes")
    return x if rank == 2 else expand_dims(x, 2)


def _slides(op: str, rank: int, *settings: Ints) -> Attrs:
    attrs = []
    for name, setting in zip(("window", "stride", "padding", "dilation"), settings, strict=True):
        numbers = as_ints(op, name, setting)
        if len(numbers) not in (1, rank):
            raise InvalidArgumentError(f"{op}: the {name} {setting} is not one number or {rank}")
        down = numbers[0] if rank == 2 else int(name != "padding")
        attrs.append((name, (down, numbers[-1])))
    return tuple(attrs)
