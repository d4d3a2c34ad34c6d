"""A map from tensors to values, which keeps no tensor alive."""

from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from axletree._tensors.tensor import Tensor

V = TypeVar("V")


class _Page(dict[object, Any]):
    """What all maps say about one value of a tensor. A plain dict takes no weak reference."""

    __slots__ = ("__weakref__",)


def _page_of(tensor: Tensor) -> dict[object, Any]:
    if tensor._notes is None:
        tensor._notes = _Page()
    return tensor._notes


def snapshot(tensor: Tensor) -> Tensor:
    """Return a tensor that every map takes for this one as it is now, even if this one changes."""
    twin = object.__new__(Tensor)
    twin._handle, twin._dtype, twin._notes = tensor._handle, tensor._dtype, _page_of(tensor)
    return twin


class Notes(Generic[V]):
    """A value lives until its tensor or the map is gone.

    It is stored on the tensor. With callbacks of weak references instead, freeing a long chain of
    ops would recurse once for each.
    """

    def __init__(self) -> None:
        self._key = object()
        self._pages: WeakValueDictionary[int, dict[object, Any]] = WeakValueDictionary()

    def get(self, tensor: Tensor) -> V | None:
        return None if tensor._notes is None else tensor._notes.get(self._key)

    def set(self, tensor: Tensor, value: V) -> None:
        page = _page_of(tensor)
        page[self._key] = value
        self._pages[id(page)] = page

    def clear(self) -> None:
        for page in list(self._pages.values()):
            page.pop(self._key, None)
        self._pages.clear()

    def __del__(self) -> None:
        self.clear()
