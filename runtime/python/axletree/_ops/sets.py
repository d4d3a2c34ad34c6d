"""Tensors as sets of values. Results are sorted, and each NaN is a value of its own."""

from typing import NamedTuple

from axletree._base.dtypes import COMPLEXES
from axletree._core import DType
from axletree._ops.arithmetic import imag, real
from axletree._ops.creation import zeros_like
from axletree._ops.manipulation import concat, flat, reshape_like, take
from axletree._ops.reductions import cumulative_sum, diff
from axletree._ops.searching import argsort, nonzero
from axletree._tensors.dispatch import apply, count_along, positions_along
from axletree._tensors.operands import promote
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def unique_all(x: TensorLike, /) -> UniqueAll:
    """Return the distinct values, where each first is, which each element is, and their counts."""
    tensor = tensor_of("unique_all", x)
    elements = flat(tensor)
    order = _sorting_order(elements)
    ordered, places = take(elements, order), positions_along(elements, 0)
    is_first = (ordered != take(ordered, places - 1)) | (places == 0)
    (starts,) = nonzero(is_first)
    inverse = apply("put", (places, order, cumulative_sum(is_first) - 1))
    counts = diff(starts, append=count_along(elements, [0])[None])
    return UniqueAll(
        take(ordered, starts), take(order, starts), reshape_like(inverse, tensor), counts
    )


def unique_counts(x: TensorLike, /) -> UniqueCounts:
    """Return the distinct values, and how often each occurs."""
    found = unique_all(tensor_of("unique_counts", x))
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: TensorLike, /) -> UniqueInverse:
    """Return the distinct values, and for each element the index of its value."""
    found = unique_all(tensor_of("unique_inverse", x))
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: TensorLike, /) -> Tensor:
    """Return the distinct values."""
    return unique_all(tensor_of("unique_values", x)).values


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Say which elements of `x1` are among those of `x2`, or with `invert` which are not."""
    asked, members = promote("isin", x1, x2)
    values, numbers = unique_inverse(concat([members, asked], axis=None))
    places = positions_along(flat(members), 0)
    is_member = zeros_like(values, dtype=DType.bool)
    is_member[take(numbers, places)] = True
    wanted = take(numbers, positions_along(flat(asked), 0) + count_along(places, [0]))
    return reshape_like(take(is_member, wanted), asked) != bool(invert)


def _sorting_order(vector: Tensor) -> Tensor:
    if vector.dtype not in COMPLEXES:
        return argsort(vector)
    by_imag = argsort(imag(vector))
    return take(by_imag, argsort(take(real(vector), by_imag)))
