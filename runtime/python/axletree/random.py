"""Random numbers. They come from a counter, so they repeat for a seed and work when traced."""

import os

from axletree._base.dtypes import HALVES, TYPES, check_dtype, widened_dtype
from axletree._base.native import Attrs
from axletree._base.shapes import Ints, as_int, as_ints
from axletree._core import DType
from axletree._ops.maths import floor
from axletree._state.variable import Variable
from axletree._tensors.dispatch import apply, cast
from axletree._tensors.tensor import Tensor

__all__ = ["Generator"]


class Generator:
    """A stream of random tensors, which is not for cryptography. Threads can share one."""

    def __init__(self, seed: int | None = None) -> None:
        if seed is None:
            seed = int.from_bytes(os.urandom(7))
        self._key = Variable([as_int("Generator", "seed", seed), 0])

    @property
    def state(self) -> dict[str, Variable]:
        """The variable that says where the stream is. Save and assign it to resume."""
        return {"key": self._key}

    def uniform(self, shape: Ints = (), *, dtype: DType = DType.float64) -> Tensor:
        """Return numbers from 0 to below 1."""
        numbers = self._draw("random_uniform", shape, widened_dtype(dtype))
        if dtype not in HALVES:
            return numbers
        # Rounding to the nearest could give 1.
        steps = 2 ** TYPES[dtype].digits
        return cast(floor(numbers * steps) / steps, dtype)

    def normal(self, shape: Ints = (), *, dtype: DType = DType.float64) -> Tensor:
        """Return numbers with a mean of 0 and a variance of 1."""
        return cast(self._draw("random_normal", shape, widened_dtype(dtype)), dtype)

    def integers(self, low: int, high: int, shape: Ints = ()) -> Tensor:
        """Return whole numbers from `low` to below `high`."""
        ends = ("low", as_int("integers", "low", low)), ("high", as_int("integers", "high", high))
        return self._draw("random_integers", shape, DType.int64, ends)

    def permutation(self, count: int) -> Tensor:
        """Return the numbers from 0 to below `count`, shuffled."""
        return self._draw("random_permutation", as_int("permutation", "count", count), DType.int64)

    def _draw(self, op: str, shape: Ints, dtype: DType, more: Attrs = ()) -> Tensor:
        attrs = ("dtype", check_dtype(op, dtype)), ("shape", as_ints(op, "shape", shape)), *more
        return apply(op, (self._key.assign_add([0, 1]),), attrs)
