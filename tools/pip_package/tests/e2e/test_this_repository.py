"""axletree's wheels, built from this checkout with plain Bazel through the real Bazelisk."""

import re
import sys

import pytest

from support.bazelisk import plain_bazel
from support.commands import CHECKOUT, require, run
from support.runtime_kernels import KERNELS
from support.wheels import Wheel, judge

TARGET = "//tools/pip_package:build_pip_package"
CORE = "axletree/lib/libaxletree.so"
ADD = "import axletree as ax; x = ax.asarray([1.0, 2.0]); print((x + x).tolist())"


@pytest.fixture
def bazel(tmp_path):
    with plain_bazel(tmp_path) as plain:
        yield lambda *words: plain(*words, cwd=CHECKOUT)


def build(bazel, *flags):
    if sys.version_info[:2] != (3, 11):
        flags += (f"--//tools/pip_package/config:python=3.{sys.version_info.minor}",)
    bazel("build", *flags, TARGET)
    (path,) = CHECKOUT.glob("bazel-bin/tools/pip_package/build_pip_package.dist/*")
    return Wheel(path.resolve())


def sources_with_debug_info(wheel, name):
    units = wheel.elf(name).get_dwarf_info().iter_CUs()
    return {unit.get_top_DIE().attributes["DW_AT_name"].value.decode() for unit in units}


def test_release_is_stripped_and_exports_only_the_c_abi(bazel, environment):
    wheel = build(bazel, "--config=release")
    judge(wheel)

    core = wheel.elf(CORE)
    assert not {".symtab", ".debug_info"} & {section.name for section in core.iter_sections()}
    symbols = core.get_section_by_name(".dynsym").iter_symbols()
    exported = {s.name for s in symbols if s["st_shndx"] not in ("SHN_UNDEF", "SHN_ABS")}
    assert exported
    assert all(name.startswith("ax_") for name in exported)
    assert environment.install(wheel).output(ADD) == "[2.0, 4.0]"


def test_the_release_computes_on_older_processors(bazel, environment):
    environment.install(build(bazel, "--config=release"))
    for processor in ("qemu64", "Haswell"):
        emulated = [require("qemu-x86_64"), "-cpu", processor, environment.python, "-I", "-c"]
        assert run(*emulated, KERNELS + "print('checked')").stdout == "checked\n"


def test_pip_installs_the_runtime_with_the_checkouts_own_bazelwheel(environment):
    environment.pip("install", CHECKOUT / "runtime", env={"PYTHONPATH": ""})

    assert environment.output(ADD) == "[2.0, 4.0]"


def test_gdb_stops_on_a_source_line_of_the_core(bazel, environment):
    wheel = build(bazel, "--config=dbg")
    judge(wheel)
    environment.install(wheel)
    script = ["set breakpoint pending on", "break axletree::Operation::Execute", "run"]
    options = [word for line in script for word in ("-ex", line)]
    program = [environment.python, "-I", "-c", ADD]
    gdb = [require("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off", *options]
    output = run(*gdb, "--args", *program, cwd=CHECKOUT).stdout

    stop = re.search(r"Breakpoint 1.* at \S*(runtime/core/\S+):(\d+)\n\2\t(.*)", output)
    assert stop, output
    assert stop[3] == (CHECKOUT / stop[1]).read_text().splitlines()[int(stop[2]) - 1]


def test_kernels_and_dependencies_have_no_debug_info_until_asked(bazel):
    wheel = build(bazel, "--config=dbg")
    ours = [name for name in wheel.binaries() if name.startswith("axletree/")]
    sources = set().union(*(sources_with_debug_info(wheel, name) for name in ours))
    assert {"runtime/core/operation.cc", "runtime/bindings/module.cc"} <= sources
    assert not [name for name in sources if name.startswith(("external/", "runtime/kernels/"))]

    wheel = build(bazel, "--config=dbg", "--per_file_copt=runtime/kernels/matmul.cc@-g")
    kernels = {name for name in sources_with_debug_info(wheel, CORE) if "/kernels/" in name}
    assert kernels == {"runtime/kernels/matmul.cc"}
