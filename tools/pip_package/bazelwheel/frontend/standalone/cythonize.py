"""The program that translates a .pyx file. It runs with only Cython to import, and no bazelwheel.

Its first argument is that file, and all its arguments are those of the `cython` command.
"""

import importlib
import re
import sys
from pathlib import Path

_ASKS_FOR_CPP = re.compile(rb"^#\s*distutils\s*:\s*language\s*=\s*c\+\+", re.MULTILINE)


def main() -> None:
    # Bazel has to know the language before the file is read, in order to name the output.
    source = Path(sys.argv[1])
    if _ASKS_FOR_CPP.search(source.read_bytes()) and not {"--cplus", "-+"} & set(sys.argv):
        sys.exit(f'error: {source}: asks for C++\n  Give py_extension cython_flags = ["--cplus"].')
    try:
        compiler = importlib.import_module("Cython.Compiler.Main")
    except ModuleNotFoundError:
        sys.exit(f"error: {source}: needs Cython\n  Add it to the requirements of `cython`.")
    compiler.setuptools_main()


if __name__ == "__main__":
    main()
