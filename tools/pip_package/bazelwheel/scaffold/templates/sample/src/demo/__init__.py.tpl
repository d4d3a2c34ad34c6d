"""A native Python package, built with Bazel."""

from demo._core import add

__all__ = ["add"]
