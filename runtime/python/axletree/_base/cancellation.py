"""Calling off work that other threads are doing."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from axletree import _core


class Cancellation:
    """Ends the ops that run under it, and whatever else has asked to be told."""

    def __init__(self) -> None:
        self.native = _core.Cancellation()
        self._lock = threading.Lock()
        self._listeners: list[Callable[[], object]] = []
        self._is_cancelled = False

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled, listeners = True, list(self._listeners)
        self.native.cancel()
        for listener in listeners:
            listener()

    @contextlib.contextmanager
    def telling(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call `listener` if this is cancelled before the block ends."""
        with self._lock:
            self._listeners.append(listener)
            is_late = self._is_cancelled
        try:
            if is_late:
                listener()
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)
