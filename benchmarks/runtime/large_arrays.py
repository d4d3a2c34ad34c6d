"""Times every elementwise function and reduction of the array API on large arrays, beside NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy

import axletree as ax
from benchmarks.runtime.pairing import Pair, in_turns

SHAPE = (2048, 2048)

_UNARY = """abs acos asin asinh atan atanh ceil cos cosh exp expm1 floor isfinite isinf isnan log1p
negative positive reciprocal round sign signbit sin sinh square tan tanh trunc"""
_BINARY = """add atan2 copysign divide equal floor_divide greater greater_equal hypot less
less_equal logaddexp maximum minimum multiply nextafter not_equal remainder subtract"""
_REDUCTIONS = "argmax argmin count_nonzero max mean min std sum var"
_AXES = (None, 0, 1)

# `x` and `y` lie between -1 and 1, and `p` between 1 and 3. A product of `q` stays near 1.
_FLOATS = [
    *(f"{name}(x)" for name in _UNARY.split()),
    *(f"{name}(p)" for name in ("acosh", "log", "log2", "log10", "sqrt")),
    *(f"{name}(x, y)" for name in _BINARY.split()),
    *("pow(p, y)", "pow(x, 2)", "clip(x, -0.5, 0.5)", "where(a, x, y)"),
    *(f"{name}(x, axis={axis})" for name in _REDUCTIONS.split() for axis in _AXES),
    *(f"prod(q, axis={axis})" for axis in _AXES),
    *(f"cumulative_{name}(q, axis={axis})" for name in ("sum", "prod") for axis in (0, 1)),
]
# `j` lies between 1 and 8.
_INTEGERS = [
    *(f"bitwise_{name}(i, j)" for name in ("and", "or", "xor", "left_shift", "right_shift")),
    *(
        f"{name}(i, j)"
        for name in ("add", "multiply", "floor_divide", "remainder", "pow", "less", "maximum")
    ),
    *("bitwise_invert(i)", "abs(i)", "sum(i)", "max(i)", "argmax(i)"),
]
# Neither `any` nor `all` can stop early with these inputs.
_BOOLS = [
    *(f"logical_{name}(a, b)" for name in ("and", "or", "xor")),
    *("logical_not(a)", "count_nonzero(a)"),
    *(f"{call}, axis={axis})" for call in ("any(never", "all(always") for axis in _AXES),
]
_COMPLEXES = ["abs(z)", "conj(z)", "exp(z)", "multiply(z, z)", "sum(z)"]
CALLS = {
    "float32": _FLOATS,
    "float64": _FLOATS,
    "int32": _INTEGERS,
    "int64": _INTEGERS,
    "bool": _BOOLS,
    "complex64": _COMPLEXES,
}


def compare(dtype: str) -> Iterator[Pair]:
    arrays = _inputs(dtype)
    tensors = {name: ax.asarray(array, copy=True) for name, array in arrays.items()}
    for code in CALLS[dtype]:
        theirs, ours = (
            eval(f"lambda: xp.{code}", {"xp": xp, **inputs})
            for xp, inputs in ((numpy, arrays), (ax, tensors))
        )
        numpy.testing.assert_allclose(ours(), theirs(), rtol=1e-2, atol=1e-3)
        yield Pair(code, "NumPy", *in_turns(theirs, ours, seconds=0.01, rest=0.001), 1.2)


def _inputs(dtype: str) -> dict[str, Any]:
    random = numpy.random.default_rng(0)
    x, y = random.uniform(-1, 1, (2, *SHAPE))
    typed = {"x": x, "y": y, "p": x + 2, "q": 1 + x * 1e-4, "i": x * 1000, "j": y * 4 + 5}
    masks = {"a": x > 0, "b": y > 0, "never": x > 1, "always": x < 2}
    complexes = {"z": (x + 1j * y).astype("complex64")}
    return {name: array.astype(dtype) for name, array in typed.items()} | masks | complexes
