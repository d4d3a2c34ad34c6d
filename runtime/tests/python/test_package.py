"""The installed wheel, as a whole."""

import importlib.metadata
import re
import sys
import threading
from pathlib import Path

import pytest
from programs import STRICT_C99, compile_program, run

import axletree as ax

HEADERS = sorted(Path(ax.get_include(), "axletree").glob("*.h"))


def test_the_version_is_the_distributions():
    assert ax.__version__ == importlib.metadata.version("axletree")


def test_the_package_is_typed():
    assert {"py.typed", "_core.pyi"} <= {path.name for path in Path(ax.__file__).parent.iterdir()}


def test_numpy_is_not_needed():
    program = "import sys, axletree as ax; print(ax.sum(ax.ones(2) + 1), 'numpy' in sys.modules)"
    assert run(sys.executable, "-c", program) == "Tensor(4.0, dtype=float64) False\n"
    assert all("extra ==" in line for line in importlib.metadata.requires("axletree"))


def test_a_c_program_links_to_the_installed_library(tmp_path):
    program = compile_program(Path(__file__).with_name("square_matrix.c"), tmp_path)
    assert run(program).split() == ["7", "10", "15", "22"]


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_each_header_compiles_alone(header):
    assert run(*STRICT_C99, "-fsyntax-only", "-xc", header) == ""


def test_the_library_exports_exactly_what_the_headers_declare():
    text = "".join(header.read_text() for header in HEADERS)
    declared = set(re.findall(r"^AX_EXPORT [^(]*?(\w+)\(", text, re.MULTILINE))
    listing = run("nm", "-D", "--defined-only", Path(ax.get_library_dir(), "libaxletree.so"))
    assert {line.split()[-1] for line in listing.splitlines()} == declared


def test_there_is_an_exception_for_each_status_code():
    text = Path(ax.get_include(), "axletree", "status.h").read_text()
    codes = {
        name.title().replace("_", "") + "Error": int(code)
        for name, code in re.findall(r"AX_(\w+) = ([1-9]\d*)", text)
    }
    assert {kind.__name__: kind.code for kind in ax.errors.Error.__subclasses__()} == codes


def test_large_ops_let_other_threads_run():
    """With switching all but off, the other thread runs only if an op gives up the GIL."""
    x, gate, ran = ax.ones((256, 256)), threading.Event(), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=lambda: ran.append(gate.wait()))
        thread.start()
        gate.set()
        assert any(ax.add(x, x).size and ran for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
    thread.join()


@pytest.mark.parametrize("attempt", range(5))
def test_the_interpreter_exits_cleanly_while_threads_compute(attempt):
    program = """
import threading, axletree as ax
x, started = ax.ones((300, 300)), threading.Barrier(3)
def work():
    started.wait()
    while True:
        x @ x
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
started.wait()
print(ax.sum(x + x))
"""
    assert run(sys.executable, "-c", program) == "Tensor(180000.0, dtype=float64)\n"
