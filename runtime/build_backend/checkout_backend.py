"""Loads bazelwheel from the checkout or the sdist. pip allows no backend-path that far out."""

import sys
from pathlib import Path

_PROJECT = Path(__file__).resolve().parent.parent
_WORKSPACE = _PROJECT / "workspace" if (_PROJECT / "PKG-INFO").exists() else _PROJECT.parent
sys.path.insert(0, str(_WORKSPACE / "tools" / "pip_package"))

from bazelwheel.backend import *  # noqa: E402, F403
