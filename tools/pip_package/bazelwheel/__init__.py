"""From Bazel targets to a portable, audited, reproducible wheel."""

__version__ = "0.1.0"
