"""Translates a .pyx file to C or C++ for py_extension. It can import Cython, but not bazelwheel.

The arguments are passed on to the `cython` command, and the first of them is the .pyx file.
"""

import importlib
import re
import sys
from pathlib import Path

_ASKS_FOR_CPP = re.compile(rb"^#\s*distutils\s*:\s*language\s*=\s*c\+\+", re.MULTILINE)


def main() -> None:
    """Runs Cython, after checking that the source does not ask for C++ when Bazel expects C."""
    # Bazel names the output file before the source is read, so a directive in the source cannot
    # choose the language.
    source = Path(sys.argv[1])
    if _ASKS_FOR_CPP.search(source.read_bytes()) and not {"--cplus", "-+"} & set(sys.argv):
        sys.exit(
            f"error: {source}: asks for C++ in a `# distutils` comment, which Bazel cannot see\n"
            '  Give py_extension cython_flags = ["--cplus"].'
        )
    try:
        compiler = importlib.import_module("Cython.Compiler.Main")
    except ModuleNotFoundError:
        sys.exit(
            f"error: {source}: needs Cython, which cannot be imported\n"
            "  Add Cython to the pypi_tools that the `cython` attribute of py_extension names."
        )
    compiler.setuptools_main()


if __name__ == "__main__":
    main()
