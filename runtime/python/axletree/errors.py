"""An exception for each kind of status that the runtime reports."""

from typing import ClassVar


class Error(Exception):
    """The base of them all. `code` is the `ax_code` of the C interface."""

    code: ClassVar[int]


class CancelledError(Error):
    """The work was called off."""

    code = 1


class InvalidArgumentError(Error, ValueError):
    """A type, shape or value is wrong, whatever the state of the runtime."""

    code = 3


class DeadlineExceededError(Error, TimeoutError):
    """A time limit passed."""

    code = 4


class NotFoundError(Error, LookupError):
    """Nothing has the given name."""

    code = 5


class AlreadyExistsError(Error):
    """The name is taken."""

    code = 6


class ResourceExhaustedError(Error, MemoryError):
    """There is not enough memory."""

    code = 8


class FailedPreconditionError(Error):
    """The call is not allowed in the present state."""

    code = 9


class OutOfRangeError(Error, IndexError):
    """A position is past the end."""

    code = 11


class UnimplementedError(Error, NotImplementedError):
    """This release cannot do what was asked."""

    code = 12


class InternalError(Error):
    """The runtime, or code that it called, broke one of its own rules."""

    code = 13


class UnavailableError(Error):
    """A connection failed. Trying again may help."""

    code = 14
