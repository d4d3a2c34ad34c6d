"""Makes conda-forge's Python for Windows usable from Linux: by MinGW, and under Wine."""

from pathlib import Path

from bazelwheel.provision.setup_steps import rewrite

# Python's headers leave these two to Microsoft's compiler and to setuptools.
_FOR_ANY_COMPILER = b"#ifndef MS_WIN64\n#define MS_WIN64\n#endif\n"
_FREE_THREADED = b"#ifndef Py_GIL_DISABLED\n#define Py_GIL_DISABLED 1\n#endif\n"


def adapt(prefix: Path) -> None:
    """Edits the Python that is installed at `prefix`."""
    is_free_threaded = any(prefix.glob("libs/python3*t.lib"))
    defines = _FOR_ANY_COMPILER + (_FREE_THREADED if is_free_threaded else b"")
    rewrite(prefix / "include" / "pyconfig.h", lambda text: defines + text)
    # Wine 8 aborts when Python asks WMI about the machine. Without the module, Python does not ask.
    for module in prefix.glob("DLLs/_wmi*.pyd"):
        module.unlink()
