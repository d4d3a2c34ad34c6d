"""Pickles of tensors and variables. They name the functions here, so those never move."""

import copyreg
from typing import Any

from axletree._core import DType, Handle
from axletree._state.variable import Variable
from axletree._tensors.dispatch import constant
from axletree._tensors.tensor import Tensor, handle_of
from axletree.errors import UnimplementedError

_VERSION = 1


def load_tensor(version: int, dtype: str, shape: tuple[int, ...], data: bytes) -> Tensor:
    if version != _VERSION:
        raise UnimplementedError(
            f"a pickled tensor has version {version}, but this release reads {_VERSION}; "
            "upgrade axletree"
        )
    return constant(Handle.from_bytes(DType[dtype], shape, data))


def load_variable(value: Tensor, trainable: bool) -> Variable:
    return Variable(value, trainable=trainable)


def _reduce_tensor(x: Tensor) -> tuple[Any, ...]:
    return load_tensor, (_VERSION, x.dtype.name, x.shape, handle_of(x).to_bytes())


def _reduce_variable(x: Variable) -> tuple[Any, ...]:
    return load_variable, (x.read(), x.trainable)


copyreg.pickle(Tensor, _reduce_tensor)
copyreg.pickle(Variable, _reduce_variable)
