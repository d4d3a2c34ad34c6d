"""Saving and loading functions and weights."""

import importlib
import struct
from collections.abc import Mapping
from typing import Any

from axletree._core import DType, Handle
from axletree._discovery import Path
from axletree._extras import import_extra
from axletree._function import Function
from axletree._tensor import Tensor, TensorLike, constant, tensor_of
from axletree.errors import Error, InvalidArgumentError, UnimplementedError
from axletree.io import read_bytes, write_bytes

_VERSION_KEY = "axletree_format"
_WEIGHTS_VERSION = 1

_STORED_TYPES = {
    "F32": DType.float32,
    "F64": DType.float64,
    "I32": DType.int32,
    "I64": DType.int64,
    "BOOL": DType.bool,
}


def save_function(function: Function, path: Path, /) -> None:
    """Write a function for `load_function`, or for `ax_function_parse` in C."""
    if not isinstance(function, Function):
        raise TypeError(
            f"save_function: expected a Function, got {type(function).__name__}; use export()"
        )
    write_bytes(path, function.to_bytes())


def load_function(path: Path, /) -> Function:
    """Read a saved function. It is checked in full, and no code is run."""
    data = read_bytes(path)
    try:
        return Function.from_bytes(data)
    except Error as error:
        raise type(error)(f"{path}: {error}") from None


def save_weights(weights: Mapping[str, TensorLike], path: Path, /) -> None:
    """Write named tensors or variables as a safetensors file."""
    safetensors, ctypes = import_extra("safetensors", "weights"), importlib.import_module("ctypes")
    if "__metadata__" in weights:
        raise InvalidArgumentError("save_weights: the format reserves the name '__metadata__'")
    tensors = {name: tensor_of(f"save_weights: {name!r}", x) for name, x in weights.items()}
    contents = {name: x._value().to_bytes() for name, x in tensors.items()}
    specs = {
        name: safetensors.TensorSpec(
            dtype=x.dtype.name,
            shape=x.shape,
            data_ptr=ctypes.cast(contents[name], ctypes.c_void_p).value,
            data_len=len(contents[name]),
        )
        for name, x in tensors.items()
    }
    write_bytes(path, safetensors.serialize(specs, {_VERSION_KEY: str(_WEIGHTS_VERSION)}))


def load_weights(path: Path, /) -> dict[str, Tensor]:
    """Read any safetensors file. Floats of 16 bits become float32."""
    safetensors, data = import_extra("safetensors", "weights"), read_bytes(path)
    try:
        entries = dict(safetensors.deserialize(data))
    except safetensors.SafetensorError as error:
        raise InvalidArgumentError(f"{path}: not a safetensors file: {error}") from None
    _check_version(path, data)
    del data
    return {name: _to_tensor(f"{path}: {name!r}", entries.pop(name)) for name in sorted(entries)}


def _check_version(path: Path, data: bytes) -> None:
    """The library gives the metadata only of a file that it opens itself."""
    header = importlib.import_module("json").loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    version = (header.get("__metadata__") or {}).get(_VERSION_KEY, str(_WEIGHTS_VERSION))
    if version != str(_WEIGHTS_VERSION):
        raise UnimplementedError(
            f"{path}: its format has version {version}, but this release reads {_WEIGHTS_VERSION}; "
            "upgrade axletree"
        )


def _to_tensor(subject: str, entry: dict[str, Any]) -> Tensor:
    stored, data = entry["dtype"], bytes(entry["data"])
    if stored in ("F16", "BF16"):
        stored, data = "F32", _widen_half(data) if stored == "F16" else _widen_bfloat(data)
    if stored not in _STORED_TYPES:
        raise UnimplementedError(f"{subject} is {stored}, which axletree has no type for")
    return constant(Handle.from_bytes(_STORED_TYPES[stored], tuple(entry["shape"]), data))


def _widen_half(data: bytes) -> bytes:
    piece = 1 << 16  # Bytes at a time, which bounds the number of Python floats.
    pieces = (data[start : start + piece] for start in range(0, len(data), piece))
    return b"".join(
        struct.pack(f"<{len(p) // 2}f", *struct.unpack(f"<{len(p) // 2}e", p)) for p in pieces
    )


def _widen_bfloat(data: bytes) -> bytes:
    """A bfloat16 is the upper half of a float32."""
    wide = bytearray(2 * len(data))
    wide[2::4], wide[3::4] = data[0::2], data[1::2]
    return bytes(wide)
