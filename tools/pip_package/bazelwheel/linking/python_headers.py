"""Which Python a module was compiled for, as the headers that its compiler saw state it."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.linking.binary import Binary
from bazelwheel.wheel import modules, tags

_MINOR = re.compile(rb"(?m)^#\s*define\s+PY_MINOR_VERSION\s+(\d+)")
_FREE_THREADED = re.compile(rb"(?m)^#\s*define\s+Py_GIL_DISABLED\s+1")
_REMEDY = (
    "Take the headers from @rules_python//python/cc:current_py_cc_headers or"
    " @bazelwheel//tools/pip_package/python:headers, and choose the version with `bazelwheel build"
    " --python`. rules_python needs a toolchain of that version."
)


@dataclasses.dataclass(frozen=True)
class TargetPython:
    """What the rule knows of Python. Each version is an ABI tag, such as "cp312"."""

    abi: str
    is_demanded: bool = False
    """Whether the user named that version, so that a wheel for another would be a failure."""
    headers: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """For each binary's file, the patchlevel.h and pyconfig.h that its code could include."""
    registered: str = ""
    """The version of the workspace's py_cc toolchain, if it has one."""


def module_abi(module: Binary, declared: str, target: TargetPython) -> str | None:
    """The ABI to tag a module with, or None where only its name and the `abi` attribute can say."""
    path = str(module.path)
    compiled = _compiled_for(module, target.headers.get(module.entry.source, ()))
    is_unmarked = not (module.entry.abi or declared or modules.has_abi_suffix(path))
    if not compiled and is_unmarked and module.entry.source.startswith("bazel-out/"):
        # A rule that hides its deps from us has most likely used the workspace's toolchain.
        compiled = target.registered
    if not compiled:
        return module.entry.abi
    abi = module.entry.abi or tags.from_name(path, declared, compiled)
    fact = f"is compiled against the headers of {_named(compiled)}"
    if not tags.fits_headers(abi, compiled):
        cause = f"{fact}, and would be tagged {abi}"
        raise BazelwheelError(
            module, cause, f"Correct its suffix or the `abi` attribute. {_REMEDY}"
        )
    if target.is_demanded and not tags.runs_on(abi, target.abi):
        raise BazelwheelError(module, f"{fact}, and {_named(target.abi)} was asked for", _REMEDY)
    return abi


def _compiled_for(module: Binary, headers: Sequence[str]) -> str:
    found = {}
    for file in (Path(each) for each in headers if each.endswith("/patchlevel.h")):
        if minor := _MINOR.search(file.read_bytes()):
            config = file.with_name("pyconfig.h")
            is_free_threaded = str(config) in headers and _FREE_THREADED.search(config.read_bytes())
            found[f"cp3{int(minor[1])}{'t' if is_free_threaded else ''}"] = file.parent
    if len(found) > 1:
        seen = " and ".join(f"{_named(abi)} ({folder})" for abi, folder in sorted(found.items()))
        raise BazelwheelError(module, f"is compiled against the headers of both {seen}", _REMEDY)
    return next(iter(found), "")


def _named(abi: str) -> str:
    return f"Python 3.{abi.removeprefix('cp3')}"
