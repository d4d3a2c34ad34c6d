"""The build backend (PEP 517). It builds wheels; sdists and editable installs are unsupported."""

from bazelwheel.backend.hooks import UnsupportedOperation, build_sdist, build_wheel

__all__ = ["UnsupportedOperation", "build_sdist", "build_wheel"]
