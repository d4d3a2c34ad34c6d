"""What the audits of a build report."""

from collections.abc import Sequence
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError

_SHOWN = 5


class Fault(NamedTuple):
    subject: object
    cause: str
    remedy: str
    is_fatal: bool = False
    """False where a wheel that works might have this fault, so that it gets only a warning."""

    @property
    def error(self) -> BazelwheelError:
        return BazelwheelError(self.subject, self.cause, self.remedy)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
