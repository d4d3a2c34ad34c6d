"""Plane geometry."""

from geometry._core import Polygon

__all__ = ["Polygon"]
