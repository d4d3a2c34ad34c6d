"""Convolution and pooling, against NumPy's sliding windows."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import assert_close, normal

import axletree as ax


def pairs(least, most):
    return st.tuples(*[st.integers(least, most)] * 2)


SLIDES = st.fixed_dictionaries(
    {"stride": pairs(1, 3), "padding": pairs(0, 3), "dilation": pairs(1, 2)}
)


def windows(x, window, stride, padding, dilation, fill=0.0):
    padded = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding, strict=True)], constant_values=fill)
    spans = [(length - 1) * step + 1 for length, step in zip(window, dilation, strict=True)]
    assume(all(np.less_equal(spans, padded.shape[2:])))
    views = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    return views[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


def convolved(x, filters, groups=1, **slides):
    parts = zip(
        np.split(windows(x, filters.shape[2:], **slides), groups, 1),
        np.split(filters, groups),
        strict=True,
    )
    return np.concatenate([np.einsum("nchwij,ocij->nohw", *pair) for pair in parts], 1)


@given(
    size=pairs(1, 7),
    window=pairs(1, 3),
    slides=SLIDES,
    groups=st.integers(1, 3),
    count=st.integers(0, 2),
)
def test_convolution(size, window, slides, groups, count):
    x, filters, bias = (
        normal((count, 2 * groups, *size)),
        normal((3 * groups, 2, *window)),
        normal(3 * groups),
    )
    expected = convolved(x, filters, groups, **slides) + bias[:, None, None]
    assert_close(
        ax.nn.conv2d(*map(ax.asarray, (x, filters, bias)), groups=groups, **slides), expected
    )


@given(side=st.integers(40, 47), slides=SLIDES)
def test_a_convolution_in_several_tiles(side, slides):
    x, filters = normal((1, 24, side, 41), "float32"), normal((2, 24, 3, 3), "float32")
    found = ax.nn.conv2d(ax.asarray(x), ax.asarray(filters), **slides)
    assert_close(found, convolved(x, filters, **slides), 1e-3)


@given(size=pairs(1, 7), window=pairs(1, 3), slides=SLIDES)
def test_pooling(size, window, slides):
    x = normal((2, 3, *size))
    greatest = windows(x, window, fill=-np.inf, **slides).max(axis=(4, 5))
    assert_close(ax.nn.max_pool2d(ax.asarray(x), window, **slides), greatest)
    assert_close(
        ax.nn.avg_pool2d(ax.asarray(x), window, **slides),
        windows(x, window, **slides).mean(axis=(4, 5)),
    )


def test_one_axis():
    x = ax.asarray([[[1.0, 2, 4, 8, 16]]])
    difference = ax.asarray([[[-1.0, 1]]])
    assert ax.nn.conv1d(x, difference, stride=2, padding=1, dilation=2).tolist() == [[[2, 6, -8]]]
    assert ax.nn.max_pool1d(x, 2).tolist() == [[[2, 8]]]
    assert ax.nn.avg_pool1d(x, 2, stride=3).tolist() == [[[1.5, 12]]]


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((4, 4, 3), {}, "does not have 4 axes"),
        ((4, 3, 3, 3), {}, r"has shape \[4, 3, 3, 3\], expected \[4, 4, 3, 3\]"),
        ((4, 4, 6, 3), {}, "spans 6 does not fit in a length of 5"),
        ((4, 4, 3, 3), {"groups": 3}, "do not split into 3"),
        ((4, 4, 3, 3), {"stride": 0}, "the stride is"),
        ((4, 4, 3, 3), {"padding": 2**62}, "the padding is"),
        ((4, 4, 3, 3), {"dilation": (1, 1, 1)}, "not one number or 2"),
    ],
)
def test_what_does_not_fit_is_refused(shape, options, reason):
    with pytest.raises(ValueError, match=reason):
        ax.nn.conv2d(ax.ones((1, 4, 5, 5)), ax.ones(shape), **options)
