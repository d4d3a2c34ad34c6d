"""Running other programs."""

import subprocess
import sys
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


def compile_program(source, folder):
    program, library = folder / source.stem, ax.get_library_dir()
    run(*STRICT_C99, source, "-o", program, f"-L{library}", f"-Wl,-rpath,{library}", "-laxletree")
    return program
