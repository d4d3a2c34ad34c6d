"""From Bazel targets to a portable, audited, reproducible wheel."""

# The names in `__all__` are the whole public Python interface, and docs/checking.md describes them.
# They are imported on first use, because Bazel's actions and repository rules import this package
# on a Python that lacks the libraries which `check` needs.
__all__ = ["Finding", "UsageError", "check"]
__version__ = "0.1.0"

# Type checkers take this name to be true. Defining it here saves the time to import `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from bazelwheel.examine.public import Finding, UsageError, check
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from bazelwheel.examine import public

        return getattr(public, name)

    def __dir__():
        return sorted({*globals(), *__all__})
