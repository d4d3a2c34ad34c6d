"""The program that Bazel runs for each step of the pipeline.

It runs one step, given as @FILE, or serves many as a persistent worker, because starting Python and
staging its files takes longer than most steps do. A step must therefore keep nothing that it has
read: the next one may find other contents at the same path.
"""

import contextlib
import gc
import io
import json
import os
import pkgutil
import queue
import sys
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from bazelwheel import pipeline
from bazelwheel.frontend import console
from bazelwheel.pipeline import handoff


def perform(request: str) -> int:
    """Runs the step that a request from tools.bzl names, and returns the exit status."""
    name, arguments = json.loads(request)
    # Each step is imported only when it is called, so that it pays for no other step's libraries.
    step = pkgutil.resolve_name(f"{pipeline.__name__}.{pipeline.STEPS[name]}")
    types = step.__annotations__
    typed = {key: handoff.convert(value, types[key]) for key, value in arguments.items()}

    def run() -> None:
        for line in step(**typed) or ():
            console.say(line)

    return console.exit_status(run)


def serve() -> NoReturn:
    """Speaks Bazel's worker protocol in JSON: one request at a time, each on a line of its own."""
    # Steps make many small objects and few cycles, so frequent collections would find nothing.
    gc.set_threshold(50_000)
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
    # Bazel has gone away. A step that kept running could overwrite the outputs of the next build.
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "--persistent_worker":
        serve()
    sys.exit(perform(Path(sys.argv[1].removeprefix("@")).read_text("utf-8", "surrogateescape")))
