"""Arithmetic on buffers of 32-bit floats, such as NumPy's arrays.

`axpy(a, x, y)` adds `a * x` to `y`, and `dot(x, y)` returns the dot product.
"""

import importlib
import importlib.util
from types import ModuleType

from vectors._cpu import axpy, dot

__all__ = ["axpy", "dot", "gpu"]


def gpu() -> ModuleType:
    """Returns a module with the same functions for the GPU, from the newest installed plugin."""
    for name in ("vectors_cuda13", "vectors_cuda12"):
        if importlib.util.find_spec(name):
            return importlib.import_module(name)
    raise RuntimeError("vectors has no plugin for the GPU. Install vectors-cuda13.")
