"""The Python interface that the `bazelwheel` package exports. Users rely on it never changing."""

import os
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.examine import checks
from bazelwheel.examine.findings import Finding

__all__ = ["Finding", "UsageError", "check"]


def check(path: str | os.PathLike[str], *, max_size: int | None = None) -> list[Finding]:
    """Checks one wheel or sdist, and returns the findings that `bazelwheel check` would print.

    Errors come before warnings, and a file without faults gives an empty list. The call prints
    nothing, reads no pyproject.toml and runs none of the wheel's code.

    `max_size` is the largest size that a wheel may have, in bytes. It does not apply to an sdist.

    Raises `UsageError` if `path` does not exist, is a folder or is a signature, and `OSError` if
    the file cannot be read. A damaged file raises nothing, because the damage is a finding.
    """
    if max_size is not None and not isinstance(max_size, int):
        raise TypeError(f"max_size must be an int that counts bytes, or None, not {max_size!r}")
    (file,) = checks.select_files([Path(path)])
    found = checks.check(file, checks.Options(max_size=max_size))
    return [each.for_file(str(file)) for each in found]
