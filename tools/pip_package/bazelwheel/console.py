"""What every entry point shares: progress and expected failures on stderr."""

import sys
from collections.abc import Callable

from bazelwheel.errors import BazelwheelError, from_os_error

_INTERRUPTED = 130


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def exit_status(work: Callable[[], int | None]) -> int:
    """Runs `work`, and turns an expected failure into a short message."""
    try:
        return work() or 0
    except (BazelwheelError, OSError) as caught:
        error = from_os_error(caught) if isinstance(caught, OSError) else caught
        say(f"error: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
