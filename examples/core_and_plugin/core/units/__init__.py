"""Units of length. Installing a plugin adds more."""

import importlib.metadata

from units._core import metres

__all__ = ["metres"]

for _plugin in importlib.metadata.entry_points(group="units"):
    _plugin.load()
