"""A compact machine-learning runtime, with the names of the array API standard."""

from axletree import errors
from axletree._core import DType
from axletree._creation import asarray, astype, broadcast_to, from_dlpack, full, ones, zeros
from axletree._elementwise import (
    abs,
    add,
    divide,
    equal,
    floor_divide,
    multiply,
    negative,
    not_equal,
    pow,
    remainder,
    subtract,
)
from axletree._linalg import matmul
from axletree._paths import get_include, get_library_dir
from axletree._reductions import max, mean, min, prod, sum
from axletree._tensor import Tensor
from axletree._version import __version__

bool = DType.bool
float32 = DType.float32
float64 = DType.float64
int32 = DType.int32
int64 = DType.int64

__all__ = [
    "DType",
    "Tensor",
    "__version__",
    "abs",
    "add",
    "asarray",
    "astype",
    "bool",
    "broadcast_to",
    "divide",
    "equal",
    "errors",
    "float32",
    "float64",
    "floor_divide",
    "from_dlpack",
    "full",
    "get_include",
    "get_library_dir",
    "int32",
    "int64",
    "matmul",
    "max",
    "mean",
    "min",
    "multiply",
    "negative",
    "not_equal",
    "ones",
    "pow",
    "prod",
    "remainder",
    "subtract",
    "sum",
    "zeros",
]
