"""The array API, against its reference implementation. Each case is one expression in both."""

import inspect
import warnings

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import COMPLEXES, EVERY_INTEGER, FLOATS, STANDARD

import axletree as ax

REALS = EVERY_INTEGER + FLOATS
INEXACT = FLOATS + COMPLEXES
NUMERIC = REALS + COMPLEXES


def calls(names, arguments):
    return [f"xp.{name}({arguments})" for name in names.split()]


# `x` and `y` have three axes, `v` has one, `m` is a mask like `x`, and `i` indexes its last axis.
CASES = [
    (STANDARD, [
        *calls("equal not_equal", "x, y"),
        *calls("any all count_nonzero", "x, axis=(0, 2), keepdims=True"),
        *calls("nonzero unique_all unique_counts unique_inverse zeros_like ones_like", "x"),
        *calls("tril triu", "x, k=-1"),
        *("xp.where(m, x, y)", "xp.astype(x, xp.complex128)"),
        *("xp.flip(x, axis=(0, -1))", "xp.roll(x, (1, -4), axis=(0, 2))", "xp.roll(x, 3)"),
        *("xp.tile(x, (2, 1, 0, 2))", "xp.tile(x, (2, 3))", "xp.repeat(x, 2, axis=1)"),
        *("xp.repeat(v, i[:1] % 3)", "xp.moveaxis(x, (0, 1), (2, 0))", "xp.unstack(x, axis=1)"),
        *("xp.broadcast_arrays(x, v)", "xp.take_along_axis(x, i[None, None, :], axis=-1)"),
        *("xp.stack([x, y], axis=2)", "xp.concat([x, y], axis=None)", "x[m]", "x[m[..., 0]]"),
        *("x[0, 0, i]", "x[..., ::-2]", "xp.eye(3, 4, k=1, dtype=x.dtype)"),
        *("xp.linalg.matrix_transpose(x)", "xp.meshgrid(v, v[1:])"),
    ]),
    (NUMERIC, [
        *calls("add subtract multiply", "x, y"),
        *calls("abs negative positive sign square round conj real isnan isinf isfinite", "x"),
        *calls("sum prod", "x, axis=(0, 2)"),
        *calls("cumulative_sum cumulative_prod", "x, axis=1, include_initial=True"),
        *("x @ y.mT", "xp.vecdot(x, y)", "xp.tensordot(x, y, axes=([0, 2], [0, 2]))", "x * 2 + 1"),
        *("xp.diff(x, axis=1, n=2, prepend=y)", "xp.linalg.outer(v, v)", "x**2"),
        *calls("linalg.trace linalg.diagonal", "x, offset=1"),
    ]),
    (REALS, [
        *calls("less less_equal greater greater_equal maximum minimum", "x, y"),
        *calls("floor_divide remainder", "x, y * y + 1"),
        *calls("floor ceil trunc", "x"),
        *calls("max min argmax argmin", "x, axis=1"),
        *calls("sort argsort", "x, axis=1"),
        *calls("sort argsort", "x, descending=True"),
        *("xp.clip(x, 1, 3)", "xp.searchsorted(xp.sort(v), x, side='right')"),
        *("xp.searchsorted(v, x, sorter=xp.argsort(v))", "xp.arange(9, 1, -2, dtype=x.dtype)"),
    ]),
    (["bool", *EVERY_INTEGER], ["x & y", "x | y", "x ^ y", "~x"]),
    (EVERY_INTEGER, ["x << (y & 7)", "x >> (y & 7)", "x << 70", "x >> 70"]),
    (EVERY_INTEGER, ["xp.isin(x, v)", "xp.isin(2, v)"]),
    (INEXACT, [
        *calls("exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan", "x / 3"),
        *calls("sinh cosh tanh asinh acosh atanh reciprocal", "x / 3"),
        *("x / y", "(x + 9) ** (y / 3)", "xp.mean(x, axis=1)"),
        "xp.linspace(-1, 2, 5, dtype=x.dtype)",
        *(f"xp.linalg.vector_norm(x, axis=(0, 2), ord={n})" for n in (0, 1, 2, 3, -1, "xp.inf")),
        *(f"xp.linalg.matrix_norm(x, ord={n})" for n in ("'fro'", "'nuc'", 1, -1, 2, "-xp.inf")),
        *calls("linalg.svdvals linalg.pinv linalg.matrix_rank fft.fftshift fft.ifftshift", "x"),
        *calls("linalg.det linalg.slogdet linalg.inv linalg.cholesky linalg.eigvalsh", "p"),
        *("xp.linalg.solve(p, x)", "xp.linalg.solve(p, x[0, :, 0])"),
        "xp.linalg.solve(p[0, ...], x)",
        *(f"xp.linalg.matrix_power(p, {n})" for n in (-2, 0, 1, 5)),
        *calls("linalg.qr", "p, mode='complete'"),
        "xp.linalg.cross(xp.tile(x, (3,))[..., :3], xp.tile(v, (3,))[:3])",
    ]),
    (FLOATS, [
        *calls("atan2 hypot logaddexp copysign nextafter", "x, y"),
        *calls("var std", "x, axis=(0, 2), correction=0.5"),
        *calls("fft.rfft fft.ihfft", "x, n=5, axis=1, norm='ortho'"),
        *("xp.signbit(x)", "xp.fft.rfftn(x)", "xp.fft.fftfreq(5, d=0.5)", "xp.fft.rfftfreq(6)"),
    ]),
    (COMPLEXES, [
        *calls("imag fft.fft fft.ifft fft.fftn fft.ifftn", "x"),
        *calls("fft.fft fft.ifft fft.irfft fft.hfft", "x, n=3, axis=1, norm='forward'"),
        *calls("fft.fftn fft.irfftn", "x, s=(2, 6), axes=(2, 0)"),
    ]),
]  # fmt: skip


def inputs(dtype, shape, seed):
    random = np.random.default_rng(seed)

    def draw(shape):
        whole = random.integers(0 if dtype[0] in "ub" else -4, 2 if dtype == "bool" else 5, shape)
        if dtype not in INEXACT:
            return whole.astype(dtype)
        real = whole + random.uniform(-0.5, 0.5, shape)
        return (real + 1j * random.normal(size=shape) if dtype in COMPLEXES else real).astype(dtype)

    x = draw(shape)
    positive = x @ np.conj(x.mT) + 9 * np.eye(shape[1], dtype=dtype) if dtype in INEXACT else x
    others = {"m": random.random(shape) < 0.5, "i": random.integers(-shape[2], shape[2], 4)}
    return {"x": x, "y": draw(shape), "v": draw(shape[2]), "p": positive, **others}


def evaluate(xp, code, arrays):
    result = eval(code, {"xp": xp, **{name: xp.asarray(array) for name, array in arrays.items()}})
    return [np.from_dlpack(part) for part in (result if isinstance(result, tuple) else [result])]


@pytest.mark.parametrize(
    ("dtypes", "code"),
    [(types, code) for types, codes in CASES for code in codes],
    ids=lambda value: value if isinstance(value, str) else "",
)
@settings(max_examples=3)
@given(shape=npst.array_shapes(min_dims=3, max_dims=3, max_side=4), seed=st.integers(0, 99))
def test_agrees_with_the_reference(dtypes, code, shape, seed):
    for dtype in dtypes:
        arrays = inputs(dtype, shape, seed)
        with warnings.catch_warnings(action="ignore"):
            expected = evaluate(strict, code, arrays)
        for ours, theirs in zip(evaluate(ax, code, arrays), expected, strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
            if dtype in INEXACT:
                tolerance = 2000 * np.finfo(dtype).eps
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
            else:
                np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(ax, strict), (ax.linalg, strict.linalg), (ax.fft, strict.fft)]
)
def test_every_function_is_there_with_its_keywords(ours, theirs):
    functions = {name: getattr(theirs, name) for name in theirs.__all__ if "strict" not in name}
    for name, function in functions.items():
        if inspect.isfunction(function):
            parameters = inspect.signature(function).parameters.values()
            keywords = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.name[0] != "_"}
            assert keywords <= set(inspect.signature(getattr(ours, name)).parameters), name


def test_isin_inverts_and_never_finds_nan():
    found = ax.isin(ax.asarray([ax.nan, -0.0, 2]), ax.asarray([0, ax.nan]), invert=True)
    assert found.tolist() == [True, False, True]


def test_promotion_is_the_standards_wherever_that_has_a_rule():
    compared = 0
    for first in STANDARD:
        for second in STANDARD:
            try:
                expected = strict.result_type(getattr(strict, first), getattr(strict, second))
            except TypeError:
                continue
            compared += 1
            assert (
                getattr(strict, ax.result_type(ax.DType[first], ax.DType[second]).name) == expected
            )
    assert compared == 73


def test_the_namespace_describes_itself():
    info, x = ax.__array_namespace_info__(), ax.ones(2)
    assert x.__array_namespace__() is ax
    assert set(info.dtypes()) == set(STANDARD)
    assert list(info.dtypes(kind="complex floating")) == COMPLEXES
    assert info.default_device() == x.device
    assert all(ax.zeros_like(ax.ones(1, device=name)).device == name for name in info.devices())
    with pytest.raises(ValueError, match="2020"):
        x.__array_namespace__(api_version="2020.10")
