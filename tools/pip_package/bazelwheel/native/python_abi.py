"""What an extension module needs of CPython: an entry point, a version, and perhaps the stable ABI.

These rules are the same on every platform, and `build` and `check` share them.
"""

import dataclasses
import functools
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.native.model import Binary, Fault, LinkSettings, NativeFile, Symbols, listed
from bazelwheel.wheel import module_names, tags

PYTHON_NAME = re.compile("_?Py[A-Z_]|PY_TIMEOUT_MAX")
"""Matches the start of every symbol that CPython exports."""

_MINOR = re.compile(rb"(?m)^#\s*define\s+PY_MINOR_VERSION\s+(\d+)")
_FREE_THREADED = re.compile(rb"(?m)^#\s*define\s+Py_GIL_DISABLED\s+1")
_HEADERS_REMEDY = (
    "Take the headers from @rules_python//python/cc:current_py_cc_headers or"
    " @bazelwheel//tools/pip_package/python:headers, and choose the version with `bazelwheel build"
    " --python`. rules_python needs a toolchain of that version."
)


@dataclasses.dataclass(frozen=True)
class TargetPython:
    """What the rule knows of the Python to build for. Each version is a tag, such as "cp312"."""

    abi: str
    is_demanded: bool = False
    """Whether the user named that version, so that a wheel for another would be a failure."""
    headers: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """For each binary's file, the patchlevel.h and pyconfig.h that its code could include."""
    registered: str = ""
    """The version of the workspace's py_cc toolchain, if it has one."""


def module_abi(module: NativeFile, declared: str, target: TargetPython) -> str | None:
    """Returns the ABI to tag a module with, after checking it against the headers that it saw.

    `declared` is the rule's `abi` attribute. The result is None if nothing is known of the headers,
    so that only the module's suffix and that attribute can decide.
    """
    path = str(module.path)
    compiled = _abi_of_headers(module, target.headers.get(module.entry.original, ()))
    is_unmarked = not (module.entry.abi or declared or module_names.has_abi_suffix(path))
    if not compiled and is_unmarked and module.entry.source.startswith("bazel-out/"):
        # A rule whose deps the aspect cannot see has most likely used the workspace's toolchain.
        compiled = target.registered
    if not compiled:
        return module.entry.abi
    abi = module.entry.abi or tags.infer_abi(path, declared, compiled)
    fact = f"is compiled against the headers of {_python_named(compiled)}"
    if not tags.fits_headers(abi, compiled):
        remedy = f"Correct its suffix or the `abi` attribute. {_HEADERS_REMEDY}"
        raise BazelwheelError(module, f"{fact}, and would be tagged {abi}", remedy)
    if target.is_demanded and not tags.runs_on(abi, target.abi):
        cause = f"{fact}, and {_python_named(target.abi)} was asked for"
        raise BazelwheelError(module, cause, _HEADERS_REMEDY)
    return abi


def missing_entry_point(path: str, binary: Binary) -> Fault | None:
    """Returns the fault of a binary that looks like a module but cannot be imported from `path`.

    Returns None for a binary that is plainly something else, such as a library.
    """
    if not (module := module_names.name_of(path)):
        return None
    name, found = posixpath.basename(path), sorted(binary.entry_points)
    # A library may contain modules that other code registers. But libNAME.so with the entry point
    # of NAME is a module that was given the wrong file name.
    unprefixed = module_names.entry_points(name.removeprefix("lib").partition(".")[0])
    if module_names.is_named_like_library(name) and unprefixed.isdisjoint(found):
        return None
    if binary.is_program:
        cause = "is named as a module, and is a program, which Python cannot load"
        return Fault(path, cause, "Link it with `linkshared = True`, or use py_extension.")
    if not (found or (binary.is_linked and module_names.has_abi_suffix(name))):
        return None
    wanted = min(module_names.entry_points(module))
    instead = f" (it exports {listed(found)})" if found else ""
    return Fault(
        path,
        f"cannot be imported as {module}, since it does not export {wanted}{instead}",
        "Give the file and the module in its source code the same name.",
    )


def outside_stable_abi(path: str, names: Collection[str], minor: int) -> dict[str, str]:
    """Finds which of the `names` that a binary uses are not in the stable ABI of Python 3.`minor`.

    The result maps each to the way that a message shows it.
    """
    if not names or module_names.is_for_one_python(path):
        return {}
    added = _stable_since()
    return {
        name: f"{name} (stable since 3.{added[name]})" if name in added else name
        for name in sorted(names)
        if name not in added or added[name] > minor
    }


def unstable_fault(file: NativeFile, shown: Collection[str], minor: int, is_fatal: bool) -> Fault:
    """Returns the fault of a binary that uses these names, which `outside_stable_abi` found."""
    return Fault(
        file,
        f"uses {listed(list(shown))}, outside the stable ABI of Python 3.{minor}",
        f"Compile all its code with -DPy_LIMITED_API=0x03{minor:02X}0000, raise"
        " `limited_api`, or build a wheel for each Python.",
        is_fatal,
    )


def stable_abi_faults(
    symbols: Mapping[NativeFile, Symbols], wheel_tags: tags.Tags, settings: LinkSettings
) -> Iterator[Fault]:
    """Finds the binaries of an abi3 wheel that use more of CPython than its stable ABI."""
    if wheel_tags.abi != "abi3":
        return
    minor = int(wheel_tags.python.removeprefix("cp3"))
    defined = {name for each in symbols.values() for name in each.python_exports}
    for file, own in symbols.items():
        if shown := outside_stable_abi(file.name, own.python_imports - defined, minor):
            is_fatal = not all(map(settings.allows_undefined, shown))
            yield unstable_fault(file, shown.values(), minor, is_fatal)


def _abi_of_headers(module: NativeFile, headers: Sequence[str]) -> str:
    """Returns the ABI of the Python headers that a module was compiled against, or ""."""
    found = {}
    for file in (Path(each) for each in headers if each.endswith("/patchlevel.h")):
        if minor := _MINOR.search(file.read_bytes()):
            config = file.with_name("pyconfig.h")
            is_free_threaded = str(config) in headers and _FREE_THREADED.search(config.read_bytes())
            found[f"cp3{int(minor[1])}{'t' if is_free_threaded else ''}"] = file.parent
    if len(found) > 1:
        seen = " and ".join(f"{_python_named(abi)} ({at})" for abi, at in sorted(found.items()))
        cause = f"is compiled against the headers of both {seen}"
        raise BazelwheelError(module, cause, _HEADERS_REMEDY)
    return next(iter(found), "")


def _python_named(abi: str) -> str:
    return f"Python 3.{abi.removeprefix('cp3')}"


@functools.cache
def _stable_since() -> Mapping[str, int]:
    """Returns the minor version of Python that added each symbol to the stable ABI."""
    import abi3info  # It is slow to import, and only abi3 wheels need it.

    functions = {symbol.name: each.added.minor for symbol, each in abi3info.FUNCTIONS.items()}
    return functions | {symbol.name: each.added.minor for symbol, each in abi3info.DATAS.items()}
