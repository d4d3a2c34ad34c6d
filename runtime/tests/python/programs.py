"""Running other programs."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import axletree as ax

EXAMPLES = Path(__file__).parents[2] / "examples"
STRICT_C99 = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{ax.get_include()}"]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_example(name, *arguments):
    command = [sys.executable, "-B", EXAMPLES / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compile_program(source, folder, *options):
    program, library = folder / source.stem, ax.get_library_dir()
    linking = f"-L{library}", f"-Wl,-rpath,{library}", "-laxletree"
    run(*STRICT_C99, *options, source, "-o", program, *linking)
    return program


def compile_plugin(source, folder, *options):
    """Each gets a folder of its own, since the loader knows a library by its path."""
    own = Path(tempfile.mkdtemp(dir=folder))
    return compile_program(Path(__file__).parent / source, own, "-shared", "-fPIC", *options)


def edited_headers(folder, name, *edits):
    """The option that compiles against another release's headers."""
    copy = Path(tempfile.mkdtemp(dir=folder), "axletree")
    copy.mkdir()
    text = Path(ax.get_include(), "axletree", name).read_text()
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
        assert count == 1, pattern
    (copy / name).write_text(text)
    return f"-iquote{copy.parent}"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
