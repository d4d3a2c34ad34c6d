"""Bazel's persistent worker protocol, in JSON: one request at a time, each on a line.

Starting Python and staging its files takes longer than most actions do. An action must keep
nothing that it has read, since the next may find other contents at the same path.
"""

import contextlib
import io
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import NoReturn


def serve(perform: Callable[[str], int]) -> NoReturn:
    """`perform` takes a request's one argument, and returns the exit status."""
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        (argument,) = json.loads(requests.get())["arguments"]
        with contextlib.redirect_stderr(io.StringIO()) as output:
            try:
                status = perform(argument)
            except Exception:
                traceback.print_exc()
                status = 1
        print(json.dumps({"exitCode": status, "output": output.getvalue()}), flush=True)


def _listen(requests: queue.SimpleQueue[bytes]) -> NoReturn:
    for line in sys.stdin.buffer:
        requests.put(line)
    # Bazel is gone. Work that went on could overwrite the outputs of the next build.
    os._exit(0)
