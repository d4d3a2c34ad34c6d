"""Loading a filesystem plugin, and judging each of its schemes."""

import ctypes
import os
import threading
import warnings
from collections.abc import Callable
from typing import Any

from axletree._base.discovery import Path
from axletree.errors import Error, FailedPreconditionError, InvalidArgumentError, NotFoundError
from axletree.io import _plugin_abi as abi
from axletree.io._filesystem import Filesystem
from axletree.io._plugin import PluginFilesystem

_ENTRY_FUNCTION = "ax_init_filesystem_plugin"
_NEEDED_TABLES = {
    "open_readable": "readable",
    "open_writable": "writable",
    "open_appendable": "writable",
    "open_region": "region",
}
_lock = threading.RLock()


def load(path: Path, registry: dict[str, Filesystem], check_free: Callable[[str], None]) -> None:
    try:
        plugin = _initialise(os.path.abspath(path))
    except Error as error:
        raise type(error)(f"{os.fsdecode(path)}: {error}") from None
    errors = []
    for scheme, entry in _take_entries(plugin):
        try:
            if scheme is None:
                raise InvalidArgumentError("it is null")
            with _lock:
                check_free(scheme)
                registry[scheme.lower()] = PluginFilesystem(_tables(scheme, entry), plugin.free)
        except Error as error:
            errors.append(type(error)(f"{os.fsdecode(path)}: scheme {scheme!r}: {error}"))
    if errors:
        raise errors[0]


def _initialise(path: str) -> abi.Plugin:
    try:
        initialise = ctypes.CDLL(path)[_ENTRY_FUNCTION]
    except OSError as error:
        raise NotFoundError(f"it cannot be loaded: {error}") from None
    except AttributeError:
        raise NotFoundError(f"it has no {_ENTRY_FUNCTION}") from None
    initialise.restype = ctypes.c_void_p
    plugin = abi.Plugin(struct_size=ctypes.sizeof(abi.Plugin))
    abi.check(initialise(ctypes.byref(plugin)))
    for field in ("allocate", "free", *(("entries", "entry_size") if plugin.num_entries else ())):
        if not getattr(plugin, field):
            if plugin.free and plugin.entries and plugin.entry_size:
                _take_entries(plugin)
            raise FailedPreconditionError(f"{field!r} of ax_filesystem_plugin is not set")
    return plugin


def _take_entries(plugin: abi.Plugin) -> list[tuple[str | None, abi.Entry]]:
    """Copy what the plugin handed over, and give its memory back."""
    entries = []
    for index in range(plugin.num_entries):
        entry, size = abi.Entry(), min(plugin.entry_size, ctypes.sizeof(abi.Entry))
        ctypes.memmove(ctypes.byref(entry), plugin.entries + index * plugin.entry_size, size)
        entries.append((entry.scheme and os.fsdecode(ctypes.string_at(entry.scheme)), entry))
        if entry.scheme:
            plugin.free(entry.scheme)
    if plugin.entries:
        plugin.free(plugin.entries)
    return entries


def _tables(scheme: str, entry: abi.Entry) -> dict[str, dict[str, Any]]:
    given = [kind for kind in abi.KINDS if getattr(entry, kind.field).slots]
    tables = {kind.field: _slots(scheme, kind, getattr(entry, kind.field)) for kind in given}
    if "filesystem" not in tables:
        raise FailedPreconditionError("it has no filesystem table")
    for slot, table in _NEEDED_TABLES.items():
        if slot in tables["filesystem"] and table not in tables:
            raise FailedPreconditionError(f"it has {slot!r}, but no {table} table")
    return tables


def _slots(scheme: str, kind: abi.TableKind, table: abi.Table) -> dict[str, Any]:
    if table.abi != kind.abi:
        raise FailedPreconditionError(
            f"its {kind.field} table has ABI {table.abi}, but axletree's has {kind.abi}; "
            "build the plugin again"
        )
    if table.features != kind.features:
        warnings.warn(
            f"scheme {scheme!r}: its {kind.field} table has features {table.features}, "
            f"and axletree's has {kind.features}; only what both know is used",
            stacklevel=2,
        )
    slots = abi.copy_slots(kind, table)
    for name in kind.required:
        if name not in slots:
            raise FailedPreconditionError(f"its {kind.field} table lacks {name!r}")
    return slots
