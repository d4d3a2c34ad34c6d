"""Saving and loading functions and weights."""

import importlib
import itertools
from collections.abc import Mapping
from typing import Any

from axletree._base.discovery import Path
from axletree._base.dtypes import TYPES, Kind
from axletree._base.extras import import_extra
from axletree._core import DType, Handle
from axletree._graph.function import Function
from axletree._tensors.dispatch import constant
from axletree._tensors.operands import widened
from axletree._tensors.tensor import Tensor, TensorLike, handle_of, tensor_of
from axletree.errors import Error, InvalidArgumentError, UnimplementedError
from axletree.io._filesystem import CHUNK
from axletree.io._operations import read_bytes, write_checkpoint

_VERSION_KEY = "axletree_format"
_WEIGHTS_VERSION = 1

# The names of safetensors, which has none for complex128.
_LETTERS = {Kind.SIGNED: "I", Kind.UNSIGNED: "U", Kind.FLOAT: "F", Kind.COMPLEX: "C"}
_STORED_NAMES = {
    dtype: f"{letter}{8 * info.size}"
    for kind, letter in _LETTERS.items()
    for dtype, info in TYPES.items()
    if info.kind == kind and dtype is not DType.complex128
} | {DType.bool: "BOOL", DType.bfloat16: "BF16"}
_STORED_TYPES = {name: dtype for dtype, name in _STORED_NAMES.items()}


def save_function(function: Function, path: Path, /) -> None:
    """Write a function for `load_function`, or for `ax_function_parse` in C."""
    if not isinstance(function, Function):
        raise TypeError(
            f"save_function: expected a Function, got {type(function).__name__}; use export()"
        )
    write_checkpoint(path, [function.to_bytes()])


def load_function(path: Path, /) -> Function:
    """Read a saved function. It is checked in full, and no code is run."""
    data = read_bytes(path)
    try:
        return Function.from_bytes(data)
    except Error as error:
        raise type(error)(f"{path}: {error}") from None


def save_weights(weights: Mapping[str, TensorLike], path: Path, /) -> None:
    """Write named tensors or variables as a safetensors file."""
    if "__metadata__" in weights or not all(isinstance(name, str) for name in weights):
        raise InvalidArgumentError("save_weights: a name is not a string, or is '__metadata__'")
    tensors = {name: tensor_of(f"save_weights: {name!r}", x) for name, x in weights.items()}
    # With the widest type first, every tensor is aligned in the file.
    names = sorted(tensors, key=lambda name: (-TYPES[tensors[name].dtype].size, name))
    header = _header({name: tensors[name] for name in names})
    # The library can only build the whole file in memory, so the file is written here, in pieces.
    pieces = (
        handle_of(tensors[name]).some_bytes(start, CHUNK)
        for name in names
        for start in range(0, _byte_size(tensors[name]), CHUNK)
    )
    write_checkpoint(path, itertools.chain([header], pieces))


def load_weights(path: Path, /, *, keep_halves: bool = False) -> dict[str, Tensor]:
    """Read any safetensors file.

    Floats of 16 bits become float32, unless `keep_halves` is true or `save_weights` wrote them.
    """
    safetensors, data = import_extra("safetensors", "weights"), read_bytes(path)
    try:
        entries = dict(safetensors.deserialize(data))
    except safetensors.SafetensorError as error:
        raise InvalidArgumentError(f"{path}: not a safetensors file: {error}") from None
    widens = not _is_own_file(path, data) and not keep_halves
    del data
    return {
        name: _to_tensor(f"{path}: {name!r}", entries.pop(name), widens) for name in sorted(entries)
    }


def _byte_size(x: Tensor) -> int:
    return x.size * TYPES[x.dtype].size


def _header(tensors: Mapping[str, Tensor]) -> bytes:
    header: dict[str, object] = {"__metadata__": {_VERSION_KEY: str(_WEIGHTS_VERSION)}}
    end = 0
    for name, x in tensors.items():
        if x.dtype not in _STORED_NAMES:
            raise UnimplementedError(
                f"save_weights: {name!r} is {x.dtype.name}, which safetensors has no type for"
            )
        offsets = end, (end := end + _byte_size(x))
        header[name] = {"dtype": _STORED_NAMES[x.dtype], "shape": x.shape, "data_offsets": offsets}
    text: bytes = (
        importlib.import_module("json")
        .dumps(header, ensure_ascii=False, separators=(",", ":"))
        .encode()
    )
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def _is_own_file(path: Path, data: bytes) -> bool:
    """Check the version too. The library gives the metadata only of a file that it opens itself."""
    header = importlib.import_module("json").loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    version = (header.get("__metadata__") or {}).get(_VERSION_KEY)
    if version not in (None, str(_WEIGHTS_VERSION)):
        raise UnimplementedError(
            f"{path}: its format has version {version}, but this release reads {_WEIGHTS_VERSION}; "
            "upgrade axletree"
        )
    return version is not None


def _to_tensor(subject: str, entry: dict[str, Any], widens: bool) -> Tensor:
    if (dtype := _STORED_TYPES.get(entry["dtype"])) is None:
        raise UnimplementedError(f"{subject} is {entry['dtype']}, which axletree has no type for")
    tensor = constant(Handle.from_bytes(dtype, tuple(entry["shape"]), entry["data"]))
    return widened(tensor) if widens else tensor
