"""What clients and workers say to each other.

A message is the length of a JSON header in four little-endian bytes, that header, and a payload.
A tensor or function travels as a stream: a message, and then chunks of bare bytes.

The client gives each call an id, from which its results are numbered. So it can have them freed
even if it never gets the answer.
"""

import ipaddress
import json
import math
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from axletree._base.dtypes import TYPES
from axletree._base.extras import import_extra
from axletree._base.native import error_type
from axletree._core import DType, Handle
from axletree.errors import Error, InvalidArgumentError

grpc = import_extra("grpc", "remote")

T = TypeVar("T")

VERSION = 1
SERVICE = "axletree.Worker"
CHUNK = 1 << 20
IDS_PER_CALL = 1 << 20
MOST_MESSAGE = 4 * CHUNK
OPTIONS = [("grpc.max_receive_message_length", MOST_MESSAGE)]


def encode(payload: bytes = b"", /, **header: object) -> bytes:
    text = json.dumps(header).encode()
    return len(text).to_bytes(4, "little") + text + payload


def encode_error(error: Error) -> bytes:
    return encode(error=str(error)[:100_000], code=error.code)


class Message:
    def __init__(self, data: bytes) -> None:
        end = 4 + int.from_bytes(data[:4], "little")
        try:
            self._header = json.loads(data[4:end])
        except (ValueError, RecursionError):
            self._header = None
        if not isinstance(self._header, dict) or end > len(data):
            raise InvalidArgumentError("a message is malformed")
        self.payload = data[end:]

    @staticmethod
    def answer(data: bytes) -> "Message":
        """Read a worker's answer, and raise its error if it has one."""
        message = Message(data)
        if message.has("error"):
            raise error_type(message.get("code", int))(message.get("error", str))
        return message

    def has(self, name: str) -> bool:
        return name in self._header

    def get(self, name: str, kind: type[T]) -> T:
        value = self._header.get(name)
        if type(value) is not kind:
            raise InvalidArgumentError(f"a message needs {name!r}, of type {kind.__name__}")
        return value

    def numbers(self, name: str) -> list[int]:
        values: list[Any] = self.get(name, list)
        if not all(type(value) is int and 0 <= value < 2**63 for value in values):
            raise InvalidArgumentError(f"a message needs {name!r} to be a list of counts")
        return values


def byte_size(dtype: DType, shape: tuple[int, ...]) -> int:
    return math.prod(shape) * TYPES[dtype].size


def chunks_of(tensor: Handle) -> Iterator[bytes]:
    size = byte_size(tensor.dtype, tensor.shape or ())
    return (tensor.some_bytes(start, CHUNK) for start in range(0, size, CHUNK))


def collect(chunks: Iterator[bytes], size: int) -> bytes:
    parts, total = [], 0
    for chunk in chunks:
        parts.append(chunk)
        if (total := total + len(chunk)) > size or not chunk:
            break
    if total != size:
        raise InvalidArgumentError(f"a stream does not have the {size} bytes that it declared")
    return b"".join(parts)


def is_loopback(address: str) -> bool:
    """Judge "HOST:PORT" by its text alone."""
    parts = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):([0-9]{1,5})", str(address))
    if parts is None or int(parts[3]) > 65535:
        raise InvalidArgumentError(f"the address {address!r} is not HOST:PORT")
    try:
        return ipaddress.ip_address(parts[1] or parts[2]).is_loopback
    except ValueError:
        return parts[2] == "localhost"


def check_token(token: str) -> str:
    if len(token) < 16 or not all("!" <= char <= "~" for char in token):
        raise InvalidArgumentError("a token is at least 16 ASCII characters, without spaces")
    return token
