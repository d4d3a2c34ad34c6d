"""The functions of `vectors` on an NVIDIA GPU."""

from ._axpy import axpy as axpy
from ._dot import dot as dot
