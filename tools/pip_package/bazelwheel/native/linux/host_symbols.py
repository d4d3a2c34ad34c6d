"""The symbols that come with the user's machine: CPython's, and those of manylinux's libraries."""

import collections
import functools
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path

from bazelwheel.native.linux import manylinux
from bazelwheel.native.python_abi import PYTHON_NAME

GLIBC_TABLE = Path(__file__).with_name("glibc_symbols.toml")
PYTHON_TABLE = Path(__file__).with_name("python_symbols.toml")
LIBPYTHON = re.compile(r"libpython3(\.\d+t?)?\.so(\.\d+)*")

# Every CPython loads these, so a module may use them without linking to them.
INTERPRETER_LIBRARIES = frozenset(
    ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libutil.so.1"]
)
GLIBC_LIBRARIES = INTERPRETER_LIBRARIES.union(
    ["libanl.so.1", "libmvec.so.1", "libresolv.so.2", "librt.so.1"]
)

_X11 = "_?X|KeySymToUcs4"
_GLIB = "_*g(lib|object)?_"
# What the names of the other libraries start with. Their exact lists differ between distributions.
_PREFIXES = {
    "libstdc++.so.6": (
        r"_Z(T[A-Za-z](n?\d+_)*|G[RV]|GTt)?Z?N?[VKRO]*"
        r"(S[abdiost]|\d+__(cxxabiv|gnu_|norm|cxx1998))"
        r"|_ZGIW3std|_Z(n[aw]|d[al])|_ZT[IS]P?K?(D?[a-z]$|DF|u)"
        r"|__(cxa_|gxx_|dynamic_cast|once_proxy|atomic_flag_)|atomic_flag_"
    ),
    "libgcc_s.so.1": (
        r"_Unwind_|__(de)?register_frame|__(gcc|emutls|cpu|aarch64|arm|bid|dpd|hardcfr|strub)_"
        r"|__(clear_cache|enable_execute_stack|frame_state_for)|__[a-z]+([bdhstx][cdfi]\d?|bitint\d?)$"
    ),
    "libatomic.so.1": "(__)?atomic_",
    "libz.so.1": "adler32|crc32|(de|in)flate|get_crc_table|gz|(un)?compress|zError|zlib",
    "libexpat.so.1": "XML_",
    "libGL.so.1": "_?gl(api|[A-Z])",
    "libX11.so.6": _X11,
    "libXext.so.6": f"{_X11}|DPMS",
    "libXrender.so.1": _X11,
    "libICE.so.6": "_?Ice",
    "libSM.so.6": "_?(Sm|Ice)",
    "libglib-2.0.so.0": _GLIB,
    "libgobject-2.0.so.0": _GLIB,
    "libgthread-2.0.so.0": _GLIB,
    "libnsl.so.1": "_*(nis|yp|xdr)|(read|write)ColdStartFile",
}
# These libraries bring others of the list with them.
_ALSO_LOADED = {
    "libstdc++.so.6": ["libgcc_s.so.1", "libm.so.6"],
    "libGL.so.1": ["libX11.so.6"],
    "libmvec.so.1": ["libm.so.6"],
    "librt.so.1": ["libpthread.so.0"],
}


def with_dependencies(libraries: Collection[str]) -> frozenset[str]:
    others = (other for library in libraries for other in _ALSO_LOADED.get(library, ()))
    return frozenset([*libraries, *others])


def first_glibc(symbol: str, libraries: Collection[str]) -> int | None:
    """The N of the first glibc 2.N in which one of `libraries` has the symbol."""
    found = _glibc().get(symbol, {})
    return min((minor for library, minor in found.items() if library in libraries), default=None)


def likely_libraries(symbol: str) -> list[str]:
    """The libraries of manylinux's list that have the symbol, or have names like it."""
    return list(_glibc().get(symbol, ())) or [
        library for library, prefixes in _PREFIXES.items() if re.match(prefixes, symbol)
    ]


def is_described(library: str) -> bool:
    """False for a library that a newer auditwheel has added to manylinux's list."""
    return library in GLIBC_LIBRARIES or library in _PREFIXES or manylinux.is_loader(library)


def python_exports(symbol: str, abi: str) -> bool:
    """For an ABI that has no table, any name that looks like CPython's counts."""
    if not PYTHON_NAME.match(symbol):
        return False
    return abi not in _python() or symbol in _python()[abi]


def some_python_exports(symbol: str) -> bool:
    return any(symbol in names for names in _python().values())


@functools.cache
def _glibc() -> Mapping[str, Mapping[str, int]]:
    table: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for library, versions in tomllib.loads(GLIBC_TABLE.read_text()).items():
        for minor, names in versions.items():
            for name in names.split():
                table[name][library] = int(minor)
    return dict(table)


@functools.cache
def _python() -> Mapping[str, set[str]]:
    table: dict[str, set[str]] = collections.defaultdict(set)
    for abis, names in tomllib.loads(PYTHON_TABLE.read_text()).items():
        for abi in abis.split():
            table[abi].update(names.split())
    return dict(table)
