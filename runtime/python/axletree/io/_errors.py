"""Errors about files, which are both axletree's and Python's."""

import errno
import functools

from axletree import errors

_KINDS: dict[int | None, type[errors.Error]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EINVAL: errors.InvalidArgumentError,
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
}
_BUILT_IN = {errors.NotFoundError: FileNotFoundError, errors.AlreadyExistsError: FileExistsError}

FAILURES = (errors.Error, OSError)


def file_error(subject: object, cause: Exception) -> Exception:
    """Say which file an error is about."""
    if isinstance(cause, errors.Error):
        kind = next(base for base in type(cause).__mro__ if errors.Error in base.__bases__)
        return _both(kind, _BUILT_IN.get(kind, OSError))(f"{subject}: {cause}")
    kind = _KINDS.get(getattr(cause, "errno", None), errors.FailedPreconditionError)
    return _both(kind, type(cause))(f"{subject}: {getattr(cause, 'strerror', None) or cause}")


def closed_error(subject: object) -> Exception:
    return _both(errors.FailedPreconditionError, ValueError)(f"{subject}: the file is closed")


def check_not_directory(is_directory: bool) -> None:
    if is_directory:
        raise errors.FailedPreconditionError("it is a directory, not a file")


@functools.cache
def _both(kind: type[errors.Error], built_in: type[Exception]) -> type[Exception]:
    if issubclass(kind, built_in):
        return kind
    # Pickling finds a class by its name, so it gets the kind alone.
    members = {"__module__": kind.__module__, "__reduce__": lambda self: (kind, self.args)}
    return type(kind.__name__, (kind, built_in), members)
