"""A real crash in an installed release wheel, whose sources and build outputs are gone."""

import io
import re
import shutil
import types
import zipfile

import pytest
from elftools.elf.elffile import ELFFile

from support.commands import bazelwheel, require, run
from support.wheels import Environment
from support.workspace import Project

TARGETS = """
    cc_library(name = "core", srcs = ["core.cc"], hdrs = ["include/store.h"],
               strip_include_prefix = "include", deps = ["@bzip2"])
    cc_shared_library(name = "shared", deps = [":core"])
    py_extension(name = "pkg/ext", srcs = ["//common:module.c", "value.c"],
                 dynamic_deps = [":shared"])
"""
WHEEL = 'deps = [":pkg/ext"], graft = ["@bzip2"]'
FILES = {
    "include/store.h": """\
        namespace deep {
        inline void store(volatile int* place, int number) {
          *place = number;
        }
        }
    """,
    "core.cc": """\
        #include <bzlib.h>
        #include "store.h"
        __attribute__((noipa)) static int* find(const char*) { return nullptr; }
        extern "C" int crash() {
          deep::store(find(BZ2_bzlibVersion()), 1);
          return 0;
        }
    """,
    "value.c": """\
        #include <execinfo.h>
        #include <signal.h>
        int crash(void);
        static void report(int number) {
          void* frames[32];
          backtrace_symbols_fd(frames, backtrace(frames, 32), 2);
          signal(number, SIG_DFL);
        }
        int value(void) {
          signal(SIGSEGV, report);
          int result = crash();
          return result + 1;
        }
    """,
}
CRASH = ["-I", "-c", "import pkg.ext; pkg.ext.value()"]
EXPECTED = re.compile(
    r"deep::store\(int volatile\*, int\) at \S*/store.h:3 \(inlined\)\n"
    r" +crash at crashing/core.cc:5\n.*\n +value at crashing/value.c:11\n"
)
FAULT = "deep::store(find(BZ2_bzlibVersion()), 1);"
GDB = ["-nx", "-batch", "-ex", "run", "-ex", "bt"]


@pytest.fixture(scope="module")
def shipped(workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped") / "with space"
    project = Project(workspace / "crashing").define(TARGETS, WHEEL, FILES)
    wheel = project.build("-o", folder / "dist")
    project.define(TARGETS, WHEEL, {"core.cc": "\n" + FILES["core.cc"]})
    other = project.build("-o", folder / "other")
    environment = Environment(folder / "environment").install(wheel)
    project.bazel("clean")
    shutil.rmtree(project.folder)
    trace = run(environment.python, *CRASH, check=False).stderr
    return types.SimpleNamespace(wheel=wheel, other=other, python=environment.python, trace=trace)


def symbolize(wheel, trace, *options, **more):
    return bazelwheel("symbolize", "--symbols", wheel.symbols, *options, input=trace, **more)


def test_the_symbols_describe_the_very_code_that_ships(shipped):
    wheel = shipped.wheel
    with zipfile.ZipFile(wheel.symbols) as bundle:
        for name in (name for name in wheel.binaries() if "bz2" not in name):
            stripped = wheel.elf(name)
            note = next(stripped.get_section_by_name(".note.gnu.build-id").iter_notes())["n_desc"]
            whole = ELFFile(io.BytesIO(bundle.read(f".build-id/{note[:2]}/{note[2:]}.debug")))
            ours, theirs = (elf.get_section_by_name(".text") for elf in (stripped, whole))
            assert (ours["sh_addr"], ours.data()) == (theirs["sh_addr"], theirs.data())
            assert whole.get_section_by_name(".debug_line")
            assert not stripped.get_section_by_name(".debug_line")
        assert not [name for name in bundle.namelist() if "external/" in name]
    assert list(wheel.path.parent.iterdir()) == [wheel.path]


def test_a_glibc_trace(shipped):
    output = symbolize(shipped.wheel, f"before\n{shipped.trace}after").stdout

    assert EXPECTED.search(output), output
    kept = [line for line in output.splitlines() if not line.startswith("    ")]
    assert kept == ["before", *shipped.trace.splitlines(), "after"]


@pytest.mark.parametrize("table", ["echo", "info sharedlibrary", "info proc mappings"])
def test_a_gdb_trace(shipped, table):
    trace = run(require("gdb"), *GDB, "-ex", table, "--args", shipped.python, *CRASH).stdout

    assert "core.cc" not in trace
    assert EXPECTED.search(symbolize(shipped.wheel, trace).stdout), trace


def test_symbols_of_another_build_are_refused(shipped):
    debug = ["debug", "--symbols", shipped.other.symbols, "--", shipped.python, *CRASH]
    results = symbolize(shipped.other, shipped.trace, check=False), bazelwheel(*debug, check=False)

    for result in results:
        assert (result.returncode, result.stdout) == (1, "")
        assert "is of another build" in result.stderr
    both = symbolize(shipped.other, shipped.trace, "--symbols", shipped.wheel.symbols)
    assert EXPECTED.search(both.stdout)


def test_debug_sees_through_launchers(shipped, tmp_path):
    script = tmp_path / "script"
    launcher = f"""#!/bin/sh\n'''exec' "{shipped.python}" "$0" "$@"\n' '''\n"""
    script.write_text(launcher + CRASH[-1])
    script.chmod(0o755)

    for program in ([script], ["env", "A=1", shipped.python, *CRASH]):
        options = ["--symbols", shipped.other.symbols, "--batch", "--ex=run"]
        result = bazelwheel("debug", *options, "--", *program, check=False)
        assert result.returncode == 1
        assert "is of another build" in result.stderr


def test_a_trace_from_another_machine_needs_a_word_of_trust(shipped):
    trace = shipped.trace.replace("/environment/", "/elsewhere/")

    assert "--assume-same-build" in symbolize(shipped.wheel, trace, check=False).stderr
    assert EXPECTED.search(symbolize(shipped.wheel, trace, "--assume-same-build").stdout)


def test_debug_shows_the_source(shipped, tmp_path):
    options = ["debug", "--symbols", shipped.wheel.symbols, "--batch"]
    commands = ["--ex=run", "--ex=bt", "--ex=generate-core-file core"]
    live = bazelwheel(*options, *commands, "--", shipped.python, *CRASH, cwd=tmp_path).stdout
    dead = bazelwheel(
        *options, "--core=core", "--ex=frame", "--ex=bt", "--", shipped.python, cwd=tmp_path
    ).stdout

    for output in (live, dead):
        assert FAULT in output or "*place = number;" in output  # gdb may hide an inlined frame.
        assert "crashing/value.c:11" in output


def test_debuginfod_serves_symbols_and_sources(shipped, tmp_path):
    # debuginfod listens on every address, so it gets a network of its own.
    script = """
        ip link set lo up
        DEBUGINFOD_URLS= debuginfod -d :memory: -p 8002 -Z .zip "$1" >log 2>&1 &
        trap "kill $!" EXIT
        for try in $(seq 300); do  # A client remembers a miss.
          DEBUGINFOD_CACHE_PATH=$PWD/$try debuginfod-find source "$2" $SOURCE && break; sleep 0.1
        done
        shift 2
        "$@"
    """
    for tool in ("debuginfod", "ip"):
        require(tool)
    (library,) = shipped.python.parents[1].rglob("libshared.so")
    gdb = [require("gdb"), "-iex", "set debuginfod enabled on", *GDB, "--args", shipped.python]
    settings = {
        "SOURCE": "/proc/self/cwd/crashing/core.cc",
        "DEBUGINFOD_URLS": "http://127.0.0.1:8002",
        "DEBUGINFOD_CACHE_PATH": str(tmp_path / "c"),
    }
    shell = ["unshare", "-rn", "sh", "-c", script, "sh", shipped.wheel.symbols.parent, library]

    assert FAULT in run(*shell, *gdb, *CRASH, cwd=tmp_path, env=settings, timeout=90).stdout


def test_a_binary_whose_symbols_are_useless_is_named(project):
    project.define(
        """
        cc_binary(name = "liba.so", srcs = ["//common:value.c"], linkshared = True,
                  features = ["-base_flags"], linkopts = ["-no-canonical-prefixes"])
        cc_binary(name = "libb.so", srcs = ["//common:value.c"], linkshared = True,
                  linkopts = ["-s"])
        """,
        'deps = [":liba.so", ":libb.so"]',
    )
    # Our compiler's own flags come last, so only liba.so goes without a build id.
    log = project.build("--", "--linkopt=-Wl,--build-id=none").log

    assert re.search("liba.so.* has no build id", log)
    assert re.search("libb.so.* has no line tables", log)
