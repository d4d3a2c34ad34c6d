"""`symbolize` and `debug`."""

import argparse
import contextlib
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.frontend import cli_shared, console


def add_commands(add: cli_shared.AddParser) -> None:
    symbolize = add("symbolize", help="add functions, files and lines to a native stack trace")
    _add_symbols(symbolize)
    symbolize.add_argument("trace", metavar="FILE", nargs="?", help="default: standard input")
    symbolize.add_argument(
        "--assume-same-build",
        action="store_true",
        help="vouch that a trace with no build ids came from the wheel of these symbols",
    )
    symbolize.set_defaults(run=_symbolize)

    debug = add(
        "debug",
        help="start gdb with a wheel's symbols and sources",
        usage="%(prog)s --symbols ZIP [options] -- COMMAND",
    )
    _add_symbols(debug)
    debug.add_argument("--core", metavar="FILE", type=Path, help="open this core dump of COMMAND")
    debug.add_argument(
        "--ex", metavar="GDB_COMMAND", action="append", default=[], help="run this first"
    )
    debug.add_argument("--batch", action="store_true", help="quit after those commands")
    debug.set_defaults(run=_debug)


def _add_symbols(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--symbols",
        metavar="ZIP",
        action="append",
        type=Path,
        required=True,
        help="a *.symbols.zip; repeat it for several wheels",
    )


def _symbolize(options: argparse.Namespace) -> None:
    from bazelwheel.symbols import (
        bundle,
        symbolize,
        traces,  # Slow to import.
    )

    with contextlib.ExitStack() as stack:
        bundles = stack.enter_context(bundle.opened(options.symbols))
        is_piped = options.trace in (None, "-")
        stream = sys.stdin.buffer if is_piped else stack.enter_context(open(options.trace, "rb"))
        lines = traces.read(stream, options.trace or "the trace")
        status = os.fstat(stream.fileno())
        written = status.st_mtime if stat.S_ISREG(status.st_mode) else None
        identifier = symbolize.Identifier(bundles.binaries(), written, options.assume_same_build)
        cli_shared.write("".join(symbolize.symbolize(lines, identifier, console.say)))


def _debug(options: argparse.Namespace) -> int:
    from bazelwheel.symbols import bundle, debugger  # Slow to import.

    if not options.further:
        raise UsageError("debug", "has no command to run", "End with -- python -c 'import demo'.")
    flags = [f"--eval-command={command}" for command in options.ex] + ["--batch"] * options.batch
    with bundle.opened(options.symbols) as bundles:
        command = debugger.command(bundles, options.further, flags, options.core, console.say)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb.
        return int(bool(subprocess.call(command)) or debugger.met_another_build(bundles))
