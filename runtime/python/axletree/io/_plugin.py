"""A filesystem whose operations are the slots of a plugin."""

import atexit
import bisect
import contextlib
import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_bool, c_char_p, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any

from axletree._base.native import error_type
from axletree.errors import (
    FailedPreconditionError,
    InternalError,
    OutOfRangeError,
    UnimplementedError,
)
from axletree.io._filesystem import Filesystem, Leftovers, Stat
from axletree.io._plugin_abi import check, take_error


class _Object:
    """A plugin's pointer with its table. It is torn down once nothing uses it any more."""

    def __init__(self, slots: dict[str, Any], pointer: c_void_p, owner: "_Object | None") -> None:
        self.slots, self._pointer, self._owner = slots, pointer, owner
        self._lock = threading.RLock()  # A collection may close a file while it is held.
        self._users, self._is_closed = 1, False

    def call(self, slot: str, *arguments: object) -> Any:
        if slot not in self.slots:
            raise UnimplementedError(f"the plugin has no {slot!r}")
        self._retain()
        try:
            return self.slots[slot](self._pointer, *arguments)
        finally:
            self._release()

    def open(self, slot: str, path: str, slots: dict[str, Any]) -> "_Object":
        pointer = c_void_p()
        with contextlib.ExitStack() as undo:
            self._retain()
            undo.callback(self._release)
            check(self.call(slot, os.fsencode(path), byref(pointer)))
            undo.pop_all()
        return _Object(slots, pointer, self)

    def close(self) -> None:
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
        if not was_closed:
            self._release()

    def _retain(self) -> None:
        with self._lock:
            if self._is_closed:
                raise FailedPreconditionError("it is closed")
            self._users += 1

    def _release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users > 0:
                return
        self.slots["tear_down"](self._pointer)
        if self._owner is not None:
            self._owner._release()


class _Reader:
    def __init__(self, file: _Object) -> None:
        self._file = file

    def read_into(self, buffer: memoryview, offset: int) -> int:
        count, target = c_size_t(), (ctypes.c_char * len(buffer)).from_buffer(buffer)
        with contextlib.suppress(OutOfRangeError):
            check(self._file.call("read", offset, len(buffer), target, byref(count)))
        if count.value > len(buffer):
            raise InternalError(f"the plugin read {count.value} bytes into {len(buffer)}")
        return count.value

    def size(self) -> int:
        """No slot tells it, so this searches for the first offset that has no byte."""

        def is_past(offset: int) -> bool:
            return self.read_into(memoryview(bytearray(1)), offset) == 0

        bound = next((1 << bits for bits in range(62) if is_past(1 << bits)), 1 << 62)
        return bisect.bisect_left(range(bound), True, bound // 2, key=is_past)

    def close(self) -> None:
        self._file.close()


class _Writer:
    def __init__(self, file: _Object) -> None:
        self._file = file

    def write(self, data: memoryview, /) -> None:
        check(self._file.call("append", bytes(data), len(data)))

    def tell(self) -> int:
        position = c_uint64()
        check(self._file.call("tell", byref(position)))
        return position.value

    def flush(self) -> None:
        self._if_present("flush")

    def sync(self) -> None:
        self.flush()
        self._if_present("sync")

    def close(self) -> None:
        with contextlib.closing(self._file):
            self.flush()
            self._if_present("close")

    def _if_present(self, slot: str) -> None:
        if slot in self._file.slots:
            check(self._file.call(slot))


class PluginFilesystem(Filesystem):
    def __init__(self, tables: dict[str, dict[str, Any]], free: Callable[[Any], None]) -> None:
        self._tables, self._slots, self._free = tables, tables["filesystem"], free
        self.has_own_rename = "rename" in self._slots
        pointer = c_void_p()
        check(self._slots["set_up"](byref(pointer)))
        self._object = _Object(self._slots, pointer, None)
        atexit.register(self._object.close)

    def _open(self, slot: str, path: str, table: str) -> _Object:
        return self._object.open(slot, path, self._tables.get(table, {}))

    def _call(self, slot: str, path: str, *rest: object) -> None:
        check(self._object.call(slot, os.fsencode(path), *rest))

    def _call_or(self, slot: str, *paths: str) -> None:
        """Use the plugin's slot, or else the inherited method of that name."""
        if slot in self._slots:
            check(self._object.call(slot, *map(os.fsencode, paths)))
        else:
            getattr(super(), slot)(*paths)

    def open_reader(self, path: str) -> _Reader:
        return _Reader(self._open("open_readable", path, "readable"))

    def open_writer(self, path: str, *, append: bool) -> _Writer:
        return _Writer(
            self._open("open_appendable" if append else "open_writable", path, "writable")
        )

    def open_region(self, path: str) -> memoryview:
        region = self._open("open_region", path, "region")
        memory = (ctypes.c_char * region.call("length")).from_address(region.call("data") or 0)
        weakref.finalize(memory, region.close).atexit = False
        return memoryview(memory).cast("B").toreadonly()

    def stat(self, path: str) -> Stat:
        size, is_directory = c_uint64(), c_bool()
        self._call("stat", path, byref(size), byref(is_directory))
        return Stat(size.value, is_directory.value)

    def children(self, path: str) -> list[str]:
        array, count = ctypes.POINTER(c_void_p)(), c_size_t()
        self._call("list", path, byref(array), byref(count))
        addresses = [array[index] for index in range(count.value)]
        names = [os.fsdecode(ctypes.string_at(address)) for address in addresses]
        for memory in filter(None, [*addresses, array]):
            self._free(memory)
        return names

    def make_directory(self, path: str) -> None:
        self._call("make_directory", path)

    def remove_file(self, path: str) -> None:
        self._call("remove_file", path)

    def remove_directory(self, path: str) -> None:
        self._call("remove_directory", path)

    def rename(self, source: str, target: str) -> None:
        if not self.has_own_rename and "remove_file" not in self._slots:
            raise UnimplementedError("the plugin has neither 'rename' nor 'remove_file'")
        self._call_or("rename", source, target)

    def copy(self, source: str, target: str) -> None:
        self._call_or("copy", source, target)

    def make_directories(self, path: str) -> None:
        self._call_or("make_directories", path)

    def check_directory(self, path: str) -> None:
        self._call_or("check_directory", path)

    def size(self, path: str) -> int:
        if "size" not in self._slots:
            return super().size(path)
        self._call("size", path, byref(size := c_uint64()))
        return size.value

    def remove_tree(self, path: str) -> Leftovers:
        if "remove_tree" not in self._slots:
            return super().remove_tree(path)
        files, folders = c_uint64(), c_uint64()
        status = self._object.call("remove_tree", os.fsencode(path), byref(files), byref(folders))
        return Leftovers(files.value, folders.value, take_error(status))

    def check_paths(self, paths: Sequence[str]) -> list[Exception | None]:
        if "check_paths" not in self._slots:
            return super().check_paths(paths)
        names, codes = (c_char_p * len(paths))(*map(os.fsencode, paths)), (c_int32 * len(paths))()
        check(self._object.call("check_paths", names, len(paths), codes))
        return [error_type(code)("it cannot be reached") if code else None for code in codes]
