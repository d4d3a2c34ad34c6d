"""Two modules that share a library."""

from __future__ import annotations

from pkg import first

__all__ = ["first"]
