import enum
from collections.abc import Callable
from typing import Final, final

MAX_RANK: Final[int]
DLPACK_VERSION: Final[tuple[int, int]]

class DType(enum.Enum):
    float32 = 1
    float64 = 2
    int32 = 3
    int64 = 4
    bool = 5

@final
class Handle:
    @staticmethod
    def from_bytes(dtype: DType, shape: tuple[int, ...], data: bytes, /) -> Handle: ...
    def to_bytes(self) -> bytes: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

@final
class Context:
    def __init__(self) -> None: ...
    def execute(
        self,
        op: str,
        inputs: tuple[Handle, ...],
        attrs: tuple[tuple[str, bool | DType | tuple[int, ...]], ...] = (),
        /,
    ) -> Handle: ...

def set_error_types(lookup: Callable[[int], type[Exception]], /) -> None: ...
def from_capsule(capsule: object, copy: bool | None, /) -> Handle: ...
def to_capsule(handle: Handle, copy: bool, /) -> object: ...
def to_legacy_capsule(handle: Handle, copy: bool, /) -> object: ...
