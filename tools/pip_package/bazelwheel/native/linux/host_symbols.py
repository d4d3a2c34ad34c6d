"""The symbols that come with the user's machine: CPython's, and those of the system's libraries."""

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
MUSL_TABLE = Path(__file__).with_name("musl_symbols.toml")
MUSL_LIBRARY = re.compile(r"libc\.so|libc\.musl-.*|ld-musl-.*")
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
# The symbols of the other system libraries differ between distributions, so they are recognized
# by how their names start.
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
# Loading one of these system libraries also loads the others named here.
_ALSO_LOADED = {
    "libstdc++.so.6": ["libgcc_s.so.1", "libm.so.6"],
    "libGL.so.1": ["libX11.so.6"],
    "libmvec.so.1": ["libm.so.6"],
    "librt.so.1": ["libpthread.so.0"],
}


def with_dependencies(libraries: Collection[str]) -> frozenset[str]:
    """Returns the system libraries together with those that they load."""
    others = (other for library in libraries for other in _ALSO_LOADED.get(library, ()))
    return frozenset([*libraries, *others])


def first_glibc(symbol: str, libraries: Collection[str]) -> int | None:
    """Returns the N of the first glibc 2.N in which one of `libraries` has the symbol, if any."""
    found = _glibc().get(symbol, {})
    return min((minor for library, minor in found.items() if library in libraries), default=None)


def likely_libraries(symbol: str) -> list[str]:
    """Returns the system libraries that have the symbol, or that have names like it."""
    return list(_glibc().get(symbol, ())) or [
        library for library, prefixes in _PREFIXES.items() if re.match(prefixes, symbol)
    ]


def has_known_symbols(library: str) -> bool:
    """Returns whether this module knows the symbols of a system library.

    It does not if a newer auditwheel has added the library to manylinux's list.
    """
    is_c_library = library in GLIBC_LIBRARIES or bool(MUSL_LIBRARY.fullmatch(library))
    return is_c_library or library in _PREFIXES or manylinux.is_loader(library)


def musl_exports(symbol: str) -> bool:
    """Returns whether musl has the symbol."""
    return symbol in _musl()


def python_exports(symbol: str, abi: str) -> bool:
    """Returns whether the CPython with that ABI exports the symbol.

    For an ABI that has no table, any name that looks like CPython's counts.
    """
    if not PYTHON_NAME.match(symbol):
        return False
    return abi not in _python() or symbol in _python()[abi]


def some_python_exports(symbol: str) -> bool:
    """Returns whether any CPython that has a table exports the symbol."""
    return any(symbol in names for names in _python().values())


@functools.cache
def _glibc() -> Mapping[str, Mapping[str, int]]:
    table: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for library, versions in tomllib.loads(GLIBC_TABLE.read_text("utf-8")).items():
        for minor, names in versions.items():
            for name in names.split():
                table[name][library] = int(minor)
    return dict(table)


@functools.cache
def _musl() -> frozenset[str]:
    return frozenset(tomllib.loads(MUSL_TABLE.read_text("utf-8"))["symbols"].split())


@functools.cache
def _python() -> Mapping[str, set[str]]:
    table: dict[str, set[str]] = collections.defaultdict(set)
    for abis, names in tomllib.loads(PYTHON_TABLE.read_text("utf-8")).items():
        for abi in abis.split():
            table[abi].update(names.split())
    return dict(table)
