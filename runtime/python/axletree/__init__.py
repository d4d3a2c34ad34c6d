"""A compact machine-learning runtime, with the names of the array API standard."""

from axletree import errors, nn, optimizers, random, tracing
from axletree._accumulator import ForwardAccumulator
from axletree._comparisons import equal, not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or, logical_xor, logical_not, isnan, isinf, isfinite
from axletree._context import Context
from axletree._core import DType
from axletree._creation import asarray, from_dlpack, full, zeros, ones, full_like, zeros_like, ones_like, arange, astype
from axletree._custom_gradient import stop_gradient, custom_gradient
from axletree._devices import DeviceInfo, device, list_devices
from axletree._elementwise import negative, sign, square, abs, add, subtract, multiply, divide, floor_divide, remainder, pow, maximum, minimum, clip
from axletree._function import Function
from axletree._graph import Graph
from axletree._linalg import matmul, matrix_transpose, tril, triu
from axletree._manipulation import reshape, expand_dims, squeeze, permute_dims, broadcast_to, concat, stack, take
from axletree._maths import exp, expm1, log, log1p, log2, log10, sqrt, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf, floor, ceil, trunc, round
from axletree._paths import get_include, get_library_dir
from axletree._queue import FifoQueue
from axletree._reductions import sum, prod, mean, var, std, max, min, any, all
from axletree._saving import save_function, load_function, save_weights, load_weights
from axletree._searching import where, argmax, argmin
from axletree._session import RunMetadata, Session
from axletree._shapes import PartialShape, TensorSpec
from axletree._tape import GradientTape
from axletree._tensor import Tensor, TensorLike
from axletree._traced_function import function
from axletree._variable import Variable
from axletree._version import __version__

bool = DType.bool
float32 = DType.float32
float64 = DType.float64
int32 = DType.int32
int64 = DType.int64

__all__ = ['Context', 'DType', 'DeviceInfo', 'FifoQueue', 'ForwardAccumulator', 'Function', 'GradientTape', 'Graph', 'PartialShape', 'RunMetadata', 'Session', 'Tensor', 'TensorLike', 'TensorSpec', 'Variable', '__version__', 'abs', 'acos', 'add', 'all', 'any', 'arange', 'argmax', 'argmin', 'asarray', 'asin', 'astype', 'atan', 'bool', 'broadcast_to', 'ceil', 'clip', 'concat', 'cos', 'cosh', 'custom_gradient', 'device', 'divide', 'equal', 'erf', 'errors', 'exp', 'expand_dims', 'expm1', 'float32', 'float64', 'floor', 'floor_divide', 'from_dlpack', 'full', 'full_like', 'function', 'get_include', 'get_library_dir', 'greater', 'greater_equal', 'int32', 'int64', 'isfinite', 'isinf', 'isnan', 'less', 'less_equal', 'list_devices', 'load_function', 'load_weights', 'log', 'log10', 'log1p', 'log2', 'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'matmul', 'matrix_transpose', 'max', 'maximum', 'mean', 'min', 'minimum', 'multiply', 'negative', 'nn', 'not_equal', 'ones', 'ones_like', 'optimizers', 'permute_dims', 'pow', 'prod', 'random', 'remainder', 'reshape', 'round', 'save_function', 'save_weights', 'sign', 'sin', 'sinh', 'sqrt', 'square', 'squeeze', 'stack', 'std', 'stop_gradient', 'subtract', 'sum', 'take', 'tan', 'tanh', 'tracing', 'tril', 'triu', 'trunc', 'var', 'where', 'zeros', 'zeros_like']
