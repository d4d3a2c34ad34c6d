"""Linear algebra, as in the array API standard. The last two axes are the matrices.

Factorizations run on LAPACK in double precision, and their results are rounded to the input's.
"""

import math
import operator
from typing import Literal, NamedTuple

from axletree._base.dtypes import COMPLEXES, common_dtype, real_dtype
from axletree._base.native import Attrs
from axletree._base.shapes import Ints, PartialShape, as_int
from axletree._core import DType
from axletree._ops import reductions
from axletree._ops.arithmetic import conj
from axletree._ops.creation import arange, zeros_like
from axletree._ops.inspection import finfo
from axletree._ops.manipulation import concat, moveaxis
from axletree._ops.maths import exp
from axletree._ops.matrices import (
    diagonal_numbers,
    matmul,
    matrices_of,
    matrix_transpose,
    tensordot,
    vecdot,
)
from axletree._ops.reductions import count_nonzero
from axletree._ops.searching import where
from axletree._tensors.dispatch import apply, apply_all, cast, identity
from axletree._tensors.operands import inexact, promote, unary, widened
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of
from axletree.errors import InvalidArgumentError

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def cholesky(x: TensorLike, /, *, upper: bool = False) -> Tensor:
    """Return the triangular factor of a positive definite matrix, from that same triangle."""
    (lower,) = _factorize("cholesky", _adjoint(matrices_of("cholesky", x)) if upper else x)
    return _adjoint(lower) if upper else lower


def eigh(x: TensorLike, /) -> EigResult:
    """Return the rising eigenvalues of a Hermitian matrix, from its lower triangle, and vectors."""
    return EigResult(*_factorize("eigh", x))


def eigvalsh(x: TensorLike, /) -> Tensor:
    """Return the rising eigenvalues of a Hermitian matrix."""
    return eigh(x).eigenvalues


def eig(x: TensorLike, /) -> EigResult:
    """Return the eigenvalues and eigenvectors of any square matrix, as complex numbers."""
    matrices = _inexact("eig", x)
    return EigResult(
        *_factorize("eig", cast(matrices, common_dtype(matrices.dtype, DType.complex64)))
    )


def eigvals(x: TensorLike, /) -> Tensor:
    """Return the eigenvalues of any square matrix, as complex numbers."""
    return eig(x).eigenvalues


def qr(x: TensorLike, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Return orthonormal columns and an upper triangle, whose product is `x`."""
    if mode not in ("reduced", "complete"):
        raise InvalidArgumentError(f"qr: mode is {mode!r}, expected 'reduced' or 'complete'")
    matrices = _inexact("qr", x)
    rows, columns = _sides(matrices)
    if rows < columns:
        q, r = _factorize("qr", matrices[..., :rows])
        return QRResult(q, concat([r, _adjoint(q) @ matrices[..., rows:]], axis=-1))
    q, r = _factorize("qr", matrices)
    if mode == "reduced":
        return QRResult(q, r)
    return QRResult(_completed(q), concat([r, zeros_like(matrices[..., columns:, :])], axis=-2))


def svd(x: TensorLike, /, *, full_matrices: bool = True) -> SVDResult:
    """Return the singular value decomposition, with the greatest value first."""
    u, s, vh = _factorize("svd", x)
    if full_matrices:
        return SVDResult(_completed(u), s, _adjoint(_completed(_adjoint(vh))))
    return SVDResult(u, s, vh)


def svdvals(x: TensorLike, /) -> Tensor:
    """Return the singular values, with the greatest first."""
    return svd(x, full_matrices=False).S


def slogdet(x: TensorLike, /) -> SlogdetResult:
    """Return the sign of the determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_factorize("slogdet", x))


def det(x: TensorLike, /) -> Tensor:
    """Return the determinant."""
    matrices = _inexact("det", x)
    sign, logarithm = slogdet(_doubled(matrices))
    return cast(sign * exp(logarithm), matrices.dtype)


def solve(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Return the `y` for which `x1 @ y == x2`. A singular matrix is an error."""
    left, right = map(inexact, promote("solve", matrices_of("solve", x1), x2))
    if right.ndim == 1:
        return solve(left, right[:, None])[..., 0]
    a, b = _doubled(left), _doubled(matrices_of("solve", right))
    batch = PartialShape(a.shape[:-2])
    if not batch.is_complete or batch != PartialShape(b.shape[:-2]):
        # Adding a zero for each matrix of the other operand broadcasts the stacks.
        a, b = (
            x + reductions.sum(zeros_like(other), axis=(-2, -1), keepdims=True)
            for x, other in ((a, b), (b, a))
        )
    return cast(apply("solve", (a, b)), left.dtype)


def inv(x: TensorLike, /) -> Tensor:
    """Return the inverse. A singular matrix is an error."""
    matrices = _inexact("inv", x)
    return solve(matrices, _identity_like(matrices))


def pinv(x: TensorLike, /, *, rtol: "Operand | None" = None) -> Tensor:
    """Return the pseudo-inverse. Singular values up to `rtol` times the greatest count as zero."""
    matrices = _inexact("pinv", x)
    wide = widened(matrices)
    u, s, vh = svd(wide, full_matrices=False)
    inverses = where(_is_significant(wide, s, rtol), 1 / s, 0)
    return cast(_adjoint(vh) @ (inverses[..., None] * _adjoint(u)), matrices.dtype)


def matrix_rank(x: TensorLike, /, *, rtol: "Operand | None" = None) -> Tensor:
    """Count the singular values that are above `rtol` times the greatest."""
    matrices = _inexact("matrix_rank", x)
    wide = widened(matrices)
    return count_nonzero(_is_significant(wide, svdvals(wide), rtol), axis=-1)


def matrix_power(x: TensorLike, n: int, /) -> Tensor:
    """Multiply a square matrix by itself `n` times, or its inverse if `n` is negative."""
    matrices, count = matrices_of("matrix_power", x), as_int("matrix_power", "n", n)
    if not PartialShape(matrices.shape[-1:]).is_compatible(matrices.shape[-2:-1]):
        raise InvalidArgumentError(f"matrix_power: shape {matrices.shape} is not square")
    if count < 0:
        return matrix_power(inv(matrices), -count)
    if count < 2:
        return identity(matrices) if count else _identity_like(matrices)
    half = matrix_power(matrices @ matrices, count // 2)
    return half @ matrices if count % 2 else half


def diagonal(x: TensorLike, /, *, offset: int = 0) -> Tensor:
    """Return a diagonal of each matrix. A positive offset is above the main one."""
    matrices, k = matrices_of("diagonal", x), as_int("diagonal", "offset", offset)
    rows, columns = _sides(matrices)
    places = arange(max(-k, 0), min(rows, columns - k))
    return matrices[..., places, places + k]


def trace(x: TensorLike, /, *, offset: int = 0, dtype: DType | None = None) -> Tensor:
    """Add up a diagonal of each matrix."""
    return reductions.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def outer(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Return the products of all pairs from two vectors."""
    left, right = promote("outer", x1, x2)
    if (left.ndim, right.ndim) != (1, 1):
        raise InvalidArgumentError(f"outer: shapes {left.shape} and {right.shape} are not vectors")
    return left[:, None] * right


def cross(x1: TensorLike, x2: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Return the cross products along an axis of length 3. The other axes broadcast."""
    a, b = (moveaxis(x, axis, -1) for x in promote("cross", x1, x2))
    if not all(PartialShape(x.shape[-1:]) == PartialShape([3]) for x in (a, b)):
        raise InvalidArgumentError(f"cross: axis {axis} must have a length of 3 in both tensors")
    next_, last = [1, 2, 0], [2, 0, 1]
    return moveaxis(a[..., next_] * b[..., last] - a[..., last] * b[..., next_], -1, axis)


def vector_norm(
    x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """Return the norm of order `ord` over some axes, or over all. Its gradient at zero is zero."""
    sizes = abs(inexact(tensor_of("vector_norm", x)))
    if math.isinf(ord):
        return (reductions.max if ord > 0 else reductions.min)(sizes, axis=axis, keepdims=keepdims)
    if ord == 0:
        return cast(count_nonzero(sizes, axis=axis, keepdims=keepdims), sizes.dtype)
    total = reductions.sum(widened(sizes) ** ord, axis=axis, keepdims=keepdims)
    norm = total ** (1 / ord)
    return cast(where(total == 0, 0, norm) if ord > 0 else norm, sizes.dtype)


def matrix_norm(x: TensorLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> Tensor:
    """Return the norm "fro" or "nuc", or that of order 1, 2 or infinity or of their negatives."""
    matrices = _inexact("matrix_norm", x)
    if ord == "fro":
        norm = vector_norm(matrices, axis=(-2, -1))
    elif ord == "nuc":
        norm = reductions.sum(svdvals(matrices), axis=-1)
    elif not isinstance(ord, str) and abs(ord) in (1, 2, math.inf):
        lines = -2 if abs(ord) == 1 else -1
        sizes = svdvals(matrices) if abs(ord) == 2 else reductions.sum(abs(matrices), axis=lines)
        norm = (reductions.max if ord > 0 else reductions.min)(sizes, axis=-1)
    else:
        raise InvalidArgumentError(f"matrix_norm: there is no norm of order {ord!r}")
    return norm[..., None, None] if keepdims else norm


def _inexact(op: str, x: TensorLike) -> Tensor:
    return inexact(matrices_of(op, x))


def _doubled(x: Tensor) -> Tensor:
    return cast(x, common_dtype(x.dtype, DType.float64))


def _factorize(op: str, x: TensorLike, attrs: Attrs = ()) -> list[Tensor]:
    matrices = _inexact(op, x)
    dtype, factors = matrices.dtype, apply_all(op, (_doubled(matrices),), attrs)
    return [cast(y, dtype if y.dtype in COMPLEXES else real_dtype(dtype)) for y in factors]


def _sides(x: Tensor) -> tuple[int, int]:
    return operator.index(x.shape[-2]), operator.index(x.shape[-1])


def _adjoint(x: Tensor) -> Tensor:
    return conj(x).mT


def _identity_like(x: Tensor) -> Tensor:
    return apply("broadcast_like", (cast(diagonal_numbers("eye", x) == 0, x.dtype), x))


def _completed(basis: Tensor) -> Tensor:
    """Add orthonormal columns until the matrix is square."""
    rows, columns = _sides(basis)
    if rows == columns:
        return basis
    whole, _ = _factorize("qr", unary("stop_gradient", basis), (("complete", True),))
    rest = unary("stop_gradient", whole)[..., columns:]
    # This changes at most their signs, but its derivatives keep all of the columns orthonormal.
    rest, _ = _factorize("qr", rest - basis @ (_adjoint(basis) @ rest))
    return concat([basis, rest], axis=-1)


def _is_significant(x: Tensor, values: Tensor, rtol: "Operand | None") -> Tensor:
    share = max(_sides(x)) * finfo(x).eps if rtol is None else rtol
    return values > values[..., :1] * (share[..., None] if isinstance(share, TensorLike) else share)
