"""What defines each factorization, and what it refuses."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_close, normal

import axletree as ax
from axletree import linalg

lengths = st.integers(0, 4)
few = settings(max_examples=15)


def matrices(shape, dtype):
    parts = normal((2, *shape))
    return ax.asarray(
        parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype=ax.DType[dtype]
    )


def assert_orthonormal(q):
    assert_close(
        ax.conj(q).mT @ q,
        np.broadcast_to(np.eye(q.shape[-1]), (q.shape[0], *[q.shape[-1]] * 2)),
        1e-5,
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize("is_full", [False, True])
@few
@given(shape=st.tuples(lengths, lengths, lengths))
def test_qr_and_svd(dtype, is_full, shape):
    x, k = matrices(shape, dtype), min(shape[1:])
    q, r = linalg.qr(x, mode="complete" if is_full else "reduced")
    u, s, vh = linalg.svd(x, full_matrices=is_full)
    assert q.shape == u.shape == (*shape[:2], shape[1] if is_full else k)
    assert (q.dtype, vh.dtype, s.dtype) == (x.dtype, x.dtype, ax.real(x).dtype)
    assert_close(q @ ax.triu(r), np.asarray(x), 1e-5)
    assert_close(u[..., :k] * s[:, None] @ vh[:, :k], np.asarray(x), 1e-5)
    for basis in (q, u, vh.mT):
        assert_orthonormal(basis)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@few
@given(count=lengths, n=lengths)
def test_eigenvectors(dtype, count, n):
    x = matrices((count, n, n), dtype)
    for matrix, decompose in ((x, linalg.eig), (x + ax.conj(x).mT, linalg.eigh)):
        values, vectors = decompose(matrix)
        assert_close(matrix @ vectors, np.asarray(vectors * values[:, None]))
    assert_orthonormal(vectors)


def test_what_has_no_answer_is_refused():
    singular = ax.ones((2, 2))
    assert (linalg.det(singular).item(), linalg.matrix_rank(singular).item()) == (0, 1)
    for call, reason in [
        (lambda: linalg.inv(singular), "singular"),
        (lambda: linalg.cholesky(-singular), "not positive definite"),
        (lambda: linalg.eigh(ax.ones((2, 3))), "not square"),
        (lambda: linalg.svd(ax.ones(2)), "too few axes"),
        (lambda: linalg.solve(singular, ax.ones(3)), "right side"),
        (lambda: ax.fft.fft(ax.ones(0)), "expected at least 1"),
        (lambda: ax.fft.fft(singular, norm="none"), "norm is 'none'"),
    ]:
        with pytest.raises(ValueError, match=reason):
            call()


def test_a_matrix_that_is_not_finite_spoils_only_its_own_results():
    values = linalg.svdvals(ax.asarray([[[ax.nan]], [[-2.0]], [[ax.inf]]]))
    np.testing.assert_array_equal(values, [[np.nan], [2], [np.nan]])


@pytest.mark.parametrize("n", [1, 7, 360, 1009])
def test_the_transform_of_any_length(n):
    signal = normal((3, n))
    assert_close(ax.fft.rfft(ax.asarray(signal)), np.fft.rfft(signal), 1e-10)
    assert_close(ax.fft.irfft(ax.fft.rfft(ax.asarray(signal)), n=n), signal, 1e-10)


@pytest.mark.parametrize("dtype", [ax.float16, ax.bfloat16])
def test_the_rank_of_halves_is_judged_in_float32(dtype):
    x = ax.eye(130, dtype=dtype) * 2
    assert (linalg.matrix_rank(x).item(), linalg.pinv(x)[0, 0].item()) == (130, 0.5)
    assert linalg.pinv(x).dtype is dtype
