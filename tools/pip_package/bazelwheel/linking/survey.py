"""What `check`, `inspect` and `diff` ask of a binary, whoever built it."""

import dataclasses
import re
from pathlib import Path

from bazelwheel.elf import facts, policy, reader
from bazelwheel.elf.facts import Facts
from bazelwheel.elf.policy import PACKED_RELOCATIONS, Policy
from bazelwheel.elf.reader import Tag
from bazelwheel.linking.host_symbols import PYTHON_NAME

__all__ = ["MAGIC", "PACKED_RELOCATIONS", "Policy", "Survey", "manylinux", "read"]

MAGIC = reader.MAGIC
_DF_TEXTREL = 4
_STB_GLOBAL, _STT_FUNC = 1, 2
_SHN_ABS = 0xFFF1
_WANTED = (b"Py", b"_Py", b"PY_", b"__cxa_", b"__gxx_", b"_Unwind_", b"_ZNS", b"_ZSt")
# The parts with state. Most C++ libraries export some templates and helpers of std, harmlessly.
_RUNTIME = re.compile(
    r"__cxa_(throw|begin_catch|get_globals)$|__gxx_|_Unwind_|_ZNSt(6locale|8ios_base)|_ZSt9terminate"
)


@dataclasses.dataclass(frozen=True)
class Survey:
    facts: Facts
    has_runpath: bool
    """If not, its search path also serves the libraries that it loads."""
    text_relocations: bool
    python_imports: frozenset[str]
    python_exports: frozenset[str]
    runtime_exports: frozenset[str]
    """Functions of the C++ run-time library that it defines for others."""
    exports: frozenset[str]
    """Empty unless asked for."""


def read(file: Path, with_exports: bool) -> Survey | None:
    """None for what the loader would not load."""
    if not (found := facts.read(file)) or not found.is_linked:
        return None
    imports, exports, runtime = set(), set(), set()
    with reader.open_elf(file) as elf:
        for offset, info, section in elf.dynamic_symbols():
            start = elf.strings_at + offset
            if not (with_exports or elf.data[start : start + 8].startswith(_WANTED)):
                continue
            binding, kind, name = info >> 4, info & 0xF, elf.name(offset)
            if not section and binding == _STB_GLOBAL and PYTHON_NAME.match(name):
                imports.add(name)
            elif section not in (0, _SHN_ABS) and binding:
                exports.add(name)
                if (binding, kind) == (_STB_GLOBAL, _STT_FUNC) and _RUNTIME.match(name):
                    runtime.add(name)
        return Survey(
            facts=found,
            has_runpath=bool(elf.values(Tag.RUNPATH)),
            text_relocations=bool(elf.values(Tag.TEXTREL)) or elf.has_flag(Tag.FLAGS, _DF_TEXTREL),
            python_imports=frozenset(imports),
            python_exports=frozenset(filter(PYTHON_NAME.match, exports)),
            runtime_exports=frozenset(runtime),
            exports=frozenset(exports if with_exports else ()),
        )


def manylinux(architecture: str, glibc_minor: int | None) -> Policy | None:
    """The oldest policy that covers that glibc, or the newest. None if there is none at all."""
    try:
        known = policy.policies(architecture)
    except ValueError:
        return None
    covering = (
        each for each in known if glibc_minor is not None and each.glibc_minor >= glibc_minor
    )
    return next(covering, known[-1] if known else None)
