"""Plugins by path, and the passes that optimise functions. Installed plugins load by themselves."""

from axletree import _core
from axletree._base.discovery import load_installed_optimizers, load_optimizer
from axletree.io._registry import load_filesystem

__all__ = ["load_filesystem", "load_optimizer", "pass_is_on", "remove_optimizer", "set_pass"]


def remove_optimizer(device_type: str, /) -> None:
    """Stop using the optimizer of a device type."""
    load_installed_optimizers()
    _core.remove_optimizer(device_type)


def set_pass(name: str, is_on: bool, /) -> None:
    """Turn "bypass_identities" or "prune" on or off, unless an optimizer overrides that."""
    _core.set_pass(name, bool(is_on))


def pass_is_on(name: str, /, device_type: str = "CPU") -> bool:
    """Say whether a built-in pass is in effect for a device type."""
    load_installed_optimizers()
    return _core.pass_is_on(device_type, name)
