"""`check` finds the faults in compiled binaries, and tells errors from warnings."""

import sys

import pytest

from bazelwheel.examine.checks import Install
from support.commands import PROVISIONER
from support.foreign import bundle, dll, pyd
from support.forging import NATIVE, extension, findings, forge, library, verdicts
from support.planning import thread_local

CORE = "demo/_core.so"
ABI3 = "cp39-abi3-manylinux_2_28_x86_64"
HERE = f"cp3{sys.version_info.minor}-abi3-manylinux_2_28_x86_64"
TO_LIBS = "-Wl,-rpath,$ORIGIN/../demo.libs"
GUARDED = "try:\n    from . import _core\nexcept ImportError:\n    pass"
RERAISED = GUARDED.replace("pass", "raise")


def using(symbol):
    return extension(source=f"int {symbol}(); int use() {{ return {symbol}(); }}")


def needing(*names, flags=()):
    return extension(*flags, needs=names)


def for_aarch64(binary):
    """Changes the processor that the binary's header names."""
    return binary[:18] + b"\xb7" + binary[19:]


def chain(*flags):
    """Returns a module that needs liba, which needs libx. Only the module has a search path."""
    return {
        CORE: needing("liba.so", flags=(TO_LIBS, *flags)),
        "demo.libs/liba.so": library(soname="liba.so", needs=("libx.so",)),
        "demo.libs/libx.so": library(),
    }


# Each case gives the only verdict expected (None for a good wheel), a function that compiles the
# wheel's files, and further arguments for `forge`.
CASES = {
    "a plain module": (None, lambda: {CORE: extension()}, {}),
    "RPATH is inherited": (None, lambda: chain("-Wl,--disable-new-dtags"), {}),
    "RUNPATH is not": ("error library-missing", lambda: chain("-Wl,--enable-new-dtags"), {}),
    "a library in platlib": (
        None,
        lambda: {
            CORE: needing("libx.so", flags=(TO_LIBS,)),
            "demo-1.0.data/platlib/demo.libs/libx.so": library(),
        },
        {},
    ),
    "an absent library": ("error library-missing", lambda: {CORE: needing("libx.so")}, {}),
    "an unrelated requirement": (
        "error library-missing",
        lambda: {CORE: needing("libx.so", flags=(TO_LIBS,))},
        {"metadata": "Requires-Dist: numpy"},
    ),
    "an optional module": (
        "warning library-missing",
        lambda: {CORE: needing("libx.so"), "demo/__init__.py": GUARDED},
        {},
    ),
    "an error that is raised again": (
        "error library-missing",
        lambda: {CORE: needing("libx.so"), "demo/__init__.py": RERAISED},
        {},
    ),
    "another exception": (
        "error library-missing",
        lambda: {CORE: needing("libx.so"), "demo/a.py": GUARDED.replace("Import", "Key")},
        {},
    ),
    "a suppressed error": (
        "warning library-missing",
        lambda: {CORE: needing("libx.so"), "demo/a.py": "with suppress(ImportError): import _core"},
        {},
    ),
    "a library that only prose names": (
        "error library-missing",
        lambda: {CORE: needing("libx.so"), "demo/__init__.py": '"""Bindings for libx."""'},
        {},
    ),
    "a requirement of the manual": (
        "error library-missing",
        lambda: {CORE: needing("libfoo.so")},
        {"metadata": 'Requires-Dist: foo-theme; extra == "docs"'},
    ),
    "a wheel of one library": (
        "error library-missing",
        lambda: {"demo/liba.so": library(soname="liba.so", needs=("libx.so",))},
        {},
    ),
    "a link stored as text": (
        "error binary-damaged",
        lambda: {CORE: needing("libx.so", flags=(TO_LIBS,)), "demo.libs/libx.so": "libx.so.1"},
        {},
    ),
    "an empty module": ("error binary-damaged", lambda: {CORE: ""}, {}),
    "a module for Windows": ("error tag-architecture", lambda: {"demo/_core.so": pyd()}, {}),
    "a name in another script": (
        "error library-missing",
        lambda: {
            CORE: extension(),
            "demo/é.so": library("void PyInitU_9ca() {}", needs=("libvendor.so",)),
        },
        {},
    ),
    "a plugin module": (
        "warning library-missing",
        lambda: {CORE: extension(), "demo/plugins/_core.so": needing("libvendor.so")},
        {},
    ),
    "a plugin": (
        "warning library-missing",
        lambda: {CORE: extension(), "demo/libplugin.so": library(needs=("libvendor.so",))},
        {},
    ),
    "a driver": ("warning library-elsewhere", lambda: {CORE: needing("libcuda.so.1")}, {}),
    "a requirement's libraries": (
        "warning library-elsewhere",
        lambda: {CORE: needing("libtorch_cpu.so", "libc10.so")},
        {"metadata": "Requires-Dist: torch"},
    ),
    "a preloaded library": (
        "warning library-elsewhere",
        lambda: {CORE: needing("libx.so"), "demo/__init__.py": "ctypes.CDLL('libx.so')"},
        {},
    ),
    "libpython": ("error library-libpython", lambda: {CORE: needing("libpython3.11.so.1.0")}, {}),
    "_solib": (
        "warning search-path",
        lambda: {CORE: extension("-Wl,-rpath,$ORIGIN/../_solib_k8/x")},
        {},
    ),
    "an absolute path": ("warning search-path", lambda: {CORE: extension("-Wl,-rpath,/opt")}, {}),
    "a stack": ("error executable-stack", lambda: {CORE: extension("-Wl,-z,execstack")}, {}),
    "initial-exec data": (
        "error static-tls",
        lambda: {CORE: extension(source=thread_local(4096))},
        {},
    ),
    "initial-exec data that adds up": (
        "error static-tls",
        lambda: {
            CORE: extension(TO_LIBS, source=thread_local(900), needs=("libx.so",)),
            "demo.libs/libx.so": library(thread_local(1000, name="x")),
        },
        {},
    ),
    "initial-exec data that fits": (None, lambda: {CORE: extension(source=thread_local(1664))}, {}),
    "an allocator to preload": (
        "warning static-tls",
        lambda: {CORE: extension(), "demo/libmalloc.so": library(thread_local(4096))},
        {},
    ),
    "nodlopen": ("error not-loadable", lambda: {CORE: extension("-Wl,-z,nodlopen")}, {}),
    "another module's name": ("warning not-loadable", lambda: {"demo/other.so": extension()}, {}),
    "packed relocations": (
        "error tag-glibc",
        lambda: {CORE: extension("-Wl,-z,pack-relative-relocs", "-nostdlib")},
        {},
    ),
    "text relocations": (
        "warning text-relocations",
        lambda: {CORE: extension("-fno-PIC", "-mcmodel=large", "-Wl,-z,notext")},
        {},
    ),
    "libstdc++ leaks": (
        "warning runtime-symbols",
        lambda: {CORE: extension("-Wl,-u,__cxa_throw", "-lstdc++", "-lgcc_s")},
        {},
    ),
    "any": ("error tag-any", lambda: {CORE: extension()}, {"tag": "py3-none-any"}),
    "any, with a build for each": (
        "warning tag-any",
        lambda: {"demo/x.so": library(), "demo/x.dll": dll()},
        {"tag": "py3-none-any"},
    ),
    "any, with a helper for Windows": (
        "warning tag-any",
        lambda: {"demo/helper.dll": dll(), "demo/launcher.exe": dll("launcher.exe")},
        {"tag": "py3-none-any"},
    ),
    "any, with a module for macOS": (
        "error tag-any",
        lambda: {"demo/_core.cpython-311-darwin.so": bundle()},
        {"tag": "cp311-none-any"},
    ),
    "any, with test data": (
        "warning tag-any",
        lambda: {"demo/tests/libx.so": library()},
        {"tag": "py3-none-any"},
    ),
    "a processor": ("error tag-architecture", lambda: {CORE: for_aarch64(extension())}, {}),
    "macOS": (
        "error tag-architecture",
        lambda: {CORE: extension()},
        {"tag": "cp311-cp311-macosx_11_0_arm64"},
    ),
    "firmware": (
        "warning tag-architecture",
        lambda: {CORE: extension(), "demo/device.so": for_aarch64(library())},
        {},
    ),
    "glibc": (
        "error tag-glibc",
        lambda: {CORE: using("getrandom")},
        {"tag": "cp311-cp311-manylinux2014_x86_64"},
    ),
    "a glibc with no policy of its own": (
        None,
        lambda: {CORE: using("getrandom")},
        {"tag": "cp311-cp311-manylinux_2_25_x86_64"},
    ),
    "a suffix": (
        "error tag-abi",
        lambda: {"demo/_core.cpython-312-x86_64-linux-gnu.so": extension()},
        {},
    ),
    "a suffix for musl": (
        "error tag-abi",
        lambda: {"demo/_core.cpython-311-x86_64-linux-musl.so": extension()},
        {},
    ),
    "no section table": (
        None,
        lambda: {CORE: extension()[: int.from_bytes(extension()[40:48], "little")]},
        {},
    ),
    "a versioned suffix in abi3": (
        "error tag-abi",
        lambda: {"demo/_core.cpython-39-x86_64-linux-gnu.so": extension()},
        {"tag": ABI3},
    ),
    "abi3": (None, lambda: {CORE: using("PyLong_FromLong")}, {"tag": ABI3}),
    "unstable": ("error tag-abi3", lambda: {CORE: using("PyFrame_GetBack")}, {"tag": ABI3}),
    "too new": ("error tag-abi3", lambda: {CORE: using("PyType_FromMetaclass")}, {"tag": ABI3}),
    "a cut binary": ("error binary-damaged", lambda: {CORE: extension()[:200]}, {}),
    "a cut sample": ("warning binary-damaged", lambda: {"demo/sample": extension()[:200]}, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_each_case(tmp_path, case):
    verdict, files, options = CASES[case]

    assert verdicts(forge(tmp_path, files(), **{"tag": NATIVE} | options)) == {verdict} - {None}


def test_only_install_runs_the_wheel(tmp_path):
    sign = tmp_path / "ran"
    files = {CORE: extension(), "demo/__init__.py": f"open({str(sign)!r}, 'w')"}
    wheel = forge(tmp_path, files, HERE)

    assert not findings(wheel)
    assert not sign.exists()
    assert not findings(wheel, install=Install([wheel], PROVISIONER))
    assert sign.exists()


def test_install_imports_each_package_and_extension(tmp_path):
    files = {
        CORE: using("undefined_function"),
        "space/inner/__init__.py": "import os; os.abort()",
        "single.py": "raise ImportError('absent_module\\nSee the manual.')",
    }
    found = findings(forge(tmp_path, files, HERE), install=Install([], PROVISIONER))

    assert [(each.severity, each.code) for each in found] == [("error", "import-failed")] * 3
    reasons = ["undefined symbol: undefined_function", "absent_module", "crashed"]
    assert all(reason in each.cause for reason, each in zip(reasons, found, strict=True))


def test_wheels_that_do_not_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    lonely = forge(tmp_path, metadata="Requires-Dist: demo-base==1")
    foreign = forge(tmp_path, tag="py3-none-win_amd64")

    assert verdicts(lonely, install=Install([], PROVISIONER)) == {"error install-failed"}
    assert verdicts(foreign, install=Install([], PROVISIONER)) == {"warning install-skipped"}
