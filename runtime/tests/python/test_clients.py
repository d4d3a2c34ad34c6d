"""Other libraries give on tensors what they give on NumPy's arrays."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads this when it is imported.

import numpy as np
import pytest
import scipy.fft
import scipy.special
import sklearn
from einops import array_api as einops
from oracle import assert_close, normal
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

import axletree as ax


def assert_same(call, *arrays):
    ours = call(*(ax.asarray(array, copy=True) for array in arrays))
    assert isinstance(ours, ax.Tensor)
    assert_close(ours, call(*arrays), 1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y: PCA(3, svd_solver="full").fit_transform(x),
        lambda x, y: PCA(0.99, svd_solver="covariance_eigh", whiten=True).fit(x).score_samples(x),
        lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict_proba(x),
        lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict(x),
        lambda x, y: Ridge(solver="svd").fit(x, y).predict(x),
    ],
)
def test_scikit_learn(call):
    with sklearn.config_context(array_api_dispatch=True):
        assert_same(call, *load_wine(return_X_y=True))


@pytest.mark.parametrize(
    "call",
    [
        *(scipy.fft.fft, scipy.fft.rfftn, scipy.fft.irfft, scipy.fft.fftshift, scipy.fft.dct),
        *(scipy.special.logsumexp, scipy.special.softmax, scipy.special.log_softmax),
        *(scipy.special.expit, scipy.special.erf, scipy.special.gammaln, scipy.special.ndtr),
        lambda x: scipy.special.logsumexp(x, axis=1, b=x * x),
        lambda x: scipy.special.xlogy(x, x * x),
    ],
)
def test_scipy(call):
    assert_same(call, normal((4, 6)))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: einops.rearrange(x, "b (h p) w -> (b w) h p", p=2),
        lambda x: einops.reduce(x, "b (h 2) w -> b h", "max"),
        lambda x: einops.reduce(x, "b h w -> 1 w", "mean"),
        lambda x: einops.repeat(x, "b h w -> b (h 2) w c", c=3),
        lambda x: einops.unpack(*einops.pack([x, x[:, 0, :]], "b * w"), "b * w")[1],
    ],
)
def test_einops(call):
    assert_same(call, np.arange(24.0).reshape(2, 4, 3))
