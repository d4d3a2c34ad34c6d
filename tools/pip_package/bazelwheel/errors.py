"""The errors that a user can fix. Entry points print them without a traceback."""

from collections.abc import Sequence


class BazelwheelError(Exception):
    """An error whose message says what failed, why, and what to do about it."""

    exit_status = 1

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(f"{subject}: {cause}\n  {remedy}")


class UsageError(BazelwheelError):
    """The command was used wrongly, so nothing was tried."""

    exit_status = 2


class UnsupportedError(BazelwheelError):
    """bazelwheel cannot do what was asked. The message is one sentence, with no remedy."""

    def __init__(self, sentence: str) -> None:
        Exception.__init__(self, sentence)


class ManyErrors(BazelwheelError):  # noqa: N818
    """Independent errors, reported together so that the user can fix them all before rebuilding."""

    def __init__(self, errors: Sequence[BazelwheelError]) -> None:
        Exception.__init__(self, "\nerror: ".join(dict.fromkeys(map(str, errors))))


def raise_all(errors: Sequence[BazelwheelError]) -> None:
    """Raises the errors as one exception. Does nothing if there are none."""
    if errors:
        raise ManyErrors(errors)


def from_os_error(error: OSError) -> BazelwheelError:
    """Converts an OSError into an error with a subject, a cause and a remedy."""
    return BazelwheelError(
        error.filename or "input or output",
        error.strerror or str(error),
        "Check the path, its permissions and the free disk space.",
    )
