"""Prepares the files of a wheel's scripts folder, which installers put on PATH."""

import re

# Installers replace "#!python" by the path of the Python that they install for.
_PYTHON_SHEBANG = re.compile(rb"#![^\n]*\bpython[\d.]*(?=[ \t\r\n])[^\n]*")

_LAUNCHER = '''\
#!python
"""Starts a program that lies in site-packages, beside its libraries. bazelwheel wrote this file."""

import os
import signal
import sys

program = {program!r}
for folder in sys.path:
    if os.path.isfile(path := os.path.join(folder, program)):
        # Python ignores these signals, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(path, sys.argv)
sys.exit(f"error: {{program}} is not in site-packages. Install its wheel again.")
'''


def with_portable_shebang(script: bytes) -> bytes:
    """Replaces a Python script's shebang with "#!python", as setuptools does.

    The script then runs on the Python that it is installed for. Other scripts are not changed.
    """
    match = _PYTHON_SHEBANG.match(script)
    return b"#!python" + script[match.end() :] if match else script


def launcher(program: str) -> str:
    """Returns a script that starts `program`, which is a path relative to site-packages."""
    return _LAUNCHER.format(program=program)
