"""The records and tables of `axletree/filesystem_plugin.h`, for ctypes."""

import ctypes
import os
import sys
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from axletree._base.native import error_type
from axletree._base.paths import get_library_dir
from axletree.errors import Error

_STATUS = c_void_p
_OUT, _SIZE = POINTER(c_void_p), POINTER(c_uint64)


class TableKind(NamedTuple):
    """Its slots are in order, each with its result and its parameters after the first."""

    field: str
    abi: int
    features: int
    required: tuple[str, ...]
    slots: dict[str, tuple[Any, ...]]


FILESYSTEM = TableKind(
    "filesystem",
    1,
    1,
    ("set_up", "tear_down"),
    {
        "set_up": (_STATUS,),
        "tear_down": (None,),
        "open_readable": (_STATUS, c_char_p, _OUT),
        "open_writable": (_STATUS, c_char_p, _OUT),
        "open_appendable": (_STATUS, c_char_p, _OUT),
        "open_region": (_STATUS, c_char_p, _OUT),
        "stat": (_STATUS, c_char_p, _SIZE, POINTER(c_bool)),
        "list": (_STATUS, c_char_p, POINTER(_OUT), POINTER(c_size_t)),
        "make_directory": (_STATUS, c_char_p),
        "remove_file": (_STATUS, c_char_p),
        "remove_directory": (_STATUS, c_char_p),
        "rename": (_STATUS, c_char_p, c_char_p),
        "copy": (_STATUS, c_char_p, c_char_p),
        "make_directories": (_STATUS, c_char_p),
        "remove_tree": (_STATUS, c_char_p, _SIZE, _SIZE),
        "size": (_STATUS, c_char_p, _SIZE),
        "check_directory": (_STATUS, c_char_p),
        "check_paths": (_STATUS, POINTER(c_char_p), c_size_t, POINTER(c_int32)),
    },
)
READABLE = TableKind(
    "readable",
    1,
    1,
    ("tear_down",),
    {"tear_down": (None,), "read": (_STATUS, c_uint64, c_size_t, c_void_p, POINTER(c_size_t))},
)
WRITABLE = TableKind(
    "writable",
    1,
    1,
    ("tear_down",),
    {
        "tear_down": (None,),
        "append": (_STATUS, c_char_p, c_size_t),
        "tell": (_STATUS, _SIZE),
        "flush": (_STATUS,),
        "sync": (_STATUS,),
        "close": (_STATUS,),
    },
)
REGION = TableKind(
    "region",
    1,
    1,
    ("tear_down", "data", "length"),
    {"tear_down": (None,), "data": (c_void_p,), "length": (c_uint64,)},
)
KINDS = (FILESYSTEM, READABLE, WRITABLE, REGION)


class Table(ctypes.Structure):
    _fields_ = (("slots", c_void_p), ("size", c_size_t), ("abi", c_int32), ("features", c_int32))


class Entry(ctypes.Structure):
    _fields_ = (("scheme", c_void_p), *((kind.field, Table) for kind in KINDS))


class Plugin(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("spare", c_void_p),
        ("allocate", c_void_p),
        ("free", ctypes.CFUNCTYPE(None, c_void_p)),
        ("entries", c_void_p),
        ("entry_size", c_size_t),
        ("num_entries", c_size_t),
    )


def copy_slots(kind: TableKind, table: Table) -> dict[str, Any]:
    """Return the functions that both sides know, and that the plugin supplies."""
    addresses = (c_void_p * (table.size // ctypes.sizeof(c_void_p))).from_address(table.slots)
    return {
        name: ctypes.CFUNCTYPE(result, c_void_p, *rest)(address)
        for (name, (result, *rest)), address in zip(kind.slots.items(), addresses, strict=False)
        if address
    }


_LIBRARY = {"darwin": "libaxletree.dylib", "win32": "axletree.dll"}.get(
    sys.platform, "libaxletree.so"
)
_runtime = ctypes.CDLL(os.path.join(get_library_dir(), _LIBRARY))
_runtime.ax_status_message.restype = c_char_p


def take_error(status: int | None) -> Error | None:
    if not status:
        return None
    owned = c_void_p(status)
    message = _runtime.ax_status_message(owned).decode(errors="replace")
    error = error_type(_runtime.ax_status_code(owned))(message)
    _runtime.ax_status_delete(owned)
    return error


def check(status: int | None) -> None:
    if (error := take_error(status)) is not None:
        raise error
