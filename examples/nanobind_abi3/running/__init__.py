"""Statistics of a stream."""

from running._core import Mean

__all__ = ["Mean"]
