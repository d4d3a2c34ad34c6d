"""Failures that the user can mend. Entry points print them without a traceback."""

from collections.abc import Sequence


class BazelwheelError(Exception):
    """Says what failed, why, and what to do about it."""

    exit_status = 1

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(f"{subject}: {cause}\n  {remedy}")


class UsageError(BazelwheelError):
    """The command was used wrongly, so nothing was tried."""

    exit_status = 2


class UnsupportedError(BazelwheelError):
    """No remedy lies within bazelwheel, so one sentence says it all."""

    def __init__(self, sentence: str) -> None:
        Exception.__init__(self, sentence)

    @classmethod
    def built_for(cls, binary: object, system: str) -> "UnsupportedError":
        """Gives the error for a binary whose system no wheel can be made for."""
        supported = "bazelwheel makes wheels only for Linux with glibc"
        return cls(f"{binary} is built for {system}, and {supported}.")


class ManyErrors(BazelwheelError):  # noqa: N818
    """Independent failures, reported together to save a round of building for each."""

    def __init__(self, errors: Sequence[BazelwheelError]) -> None:
        Exception.__init__(self, "\nerror: ".join(dict.fromkeys(map(str, errors))))


def raise_all(errors: Sequence[BazelwheelError]) -> None:
    if errors:
        raise ManyErrors(errors)


def from_os_error(error: OSError) -> BazelwheelError:
    return BazelwheelError(
        error.filename or "input or output",
        error.strerror or str(error),
        "Check the path, its permissions and the free disk space.",
    )
