"""Errors about files, which are both axletree's and Python's."""

import errno
import os
from typing import Any

from axletree import errors
from axletree._base.native import error_type

_KINDS: dict[int | None, type[errors.Error]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EINVAL: errors.InvalidArgumentError,
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
}
_NUMBERS = {errors.NotFoundError: errno.ENOENT, errors.AlreadyExistsError: errno.EEXIST}
_joined: dict[tuple[type, type], type] = {}

FAILURES = (errors.Error, OSError)


def file_error(name: str, cause: Exception, subject: str = "") -> Exception:
    """Say which file an error is about. The message starts with `subject`, or else its name."""
    if isinstance(cause, errors.Error):
        kind, reason = error_type(cause.code), str(cause)
        number = _NUMBERS.get(kind)
    else:
        number = getattr(cause, "errno", None)
        kind = _KINDS.get(number, errors.FailedPreconditionError)
        reason = getattr(cause, "strerror", None) or str(cause)
    # OSError picks its subclass from the number.
    error: OSError = _both(kind, type(OSError(number, "")), f"{subject or name}: {reason}")
    error.errno, error.filename = number, name
    error.strerror = reason if number is None else os.strerror(number)
    return error


def closed_error(name: str) -> Exception:
    error: ValueError = _both(errors.FailedPreconditionError, ValueError, f"{name}: it is closed")
    return error


def check_not_directory(is_directory: bool) -> None:
    if is_directory:
        raise errors.FailedPreconditionError("it is a directory, not a file")


def _both(kind: type, built_in: type, message: str) -> Any:
    if (kind, built_in) not in _joined:
        members = {
            "__module__": kind.__module__,
            "__str__": Exception.__str__,
            # Pickle would look the class up by its name.
            "__reduce__": lambda self: (_both, (kind, built_in, *self.args), _details(self)),
        }
        _joined.setdefault((kind, built_in), type(kind.__name__, (kind, built_in), members))
    return _joined[kind, built_in](message)


def _details(error: Exception) -> dict[str, object]:
    return {name: getattr(error, name, None) for name in ("errno", "strerror", "filename")}
