"""A map from tensors to values, which keeps no tensor alive."""

from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from axletree._tensor import Tensor

V = TypeVar("V")


class Notes(Generic[V]):
    """A value lives until its tensor or the map is gone.

    It is stored on the tensor. With callbacks of weak references instead, freeing a long chain of
    ops would recurse once for each.
    """

    def __init__(self) -> None:
        self._key = object()
        self._tensors: WeakValueDictionary[int, Tensor] = WeakValueDictionary()

    def get(self, tensor: Tensor) -> V | None:
        return None if tensor._notes is None else tensor._notes.get(self._key)

    def set(self, tensor: Tensor, value: V) -> None:
        if tensor._notes is None:
            tensor._notes = {}
        tensor._notes[self._key] = value
        self._tensors[id(tensor)] = tensor

    def clear(self) -> None:
        for tensor in list(self._tensors.values()):
            (tensor._notes or {}).pop(self._key, None)
        self._tensors.clear()

    def __del__(self) -> None:
        self.clear()
