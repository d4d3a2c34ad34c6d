"""What every entry point shares: progress lines, short error messages, and a clean exit."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from bazelwheel.errors import BazelwheelError, from_os_error

_KILLED_BY_SIGNAL = 128
# These come from `kill`, a cancelled CI job or a closed terminal. Windows has no SIGHUP.
_REQUESTS_TO_END = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


class _Terminated(KeyboardInterrupt):
    """Unwinds the stack as Ctrl-C does, so that temporary files and child processes go away."""


def say(message: str) -> None:
    """Prints one line of progress, or a warning, to stderr."""
    print(message, file=sys.stderr, flush=True)


def exit_status(work: Callable[[], int | None]) -> int:
    """Runs `work` and returns the exit status. An expected failure becomes a short message."""
    try:
        with _cleaning_up_before_ending():
            return work() or 0
    except (BazelwheelError, OSError) as caught:
        error = from_os_error(caught) if isinstance(caught, OSError) else caught
        say(f"error: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        say("interrupted")
        return _KILLED_BY_SIGNAL + signal.SIGINT


@contextlib.contextmanager
def _cleaning_up_before_ending() -> Iterator[None]:
    """Lets the block clean up when a signal asks the process to end.

    The process then still dies of that signal, as its parent expects.
    """
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        # `timeout` sends its signal twice, and the second must not cut the cleaning short.
        if not received:
            received.append(number)
            raise _Terminated

    # Only the main thread may set handlers. A signal that is ignored, as under nohup, stays so.
    is_main = threading.current_thread() is threading.main_thread()
    handled = [
        each for each in _REQUESTS_TO_END if is_main and signal.getsignal(each) is signal.SIG_DFL
    ]
    try:
        for number in handled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
