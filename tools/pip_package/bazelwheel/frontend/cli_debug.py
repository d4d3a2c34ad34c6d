"""The commands `bazelwheel symbolize` and `bazelwheel debug`.

The `symbols` package is slow to import, so each command imports it only when it runs.
"""

import argparse
import contextlib
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.frontend import cli_shared


def add_commands(add: cli_shared.AddParser) -> None:
    """Adds the two commands and their options to the command line."""
    symbolize = add("symbolize", help="add functions, files and lines to a native stack trace")
    _add_symbols_option(symbolize)
    symbolize.add_argument(
        "trace", metavar="FILE", nargs="?", help="the stack trace (default: standard input)"
    )
    symbolize.add_argument(
        "--assume-same-build",
        action="store_true",
        help="if the trace has no build ids, assume that it came from the wheel that these symbols"
        " were built with",
    )
    symbolize.set_defaults(run=_symbolize)

    debug = add(
        "debug",
        help="start gdb with a wheel's symbols and sources",
        usage="%(prog)s --symbols ZIP [options] -- COMMAND",
    )
    _add_symbols_option(debug)
    debug.add_argument("--core", metavar="FILE", type=Path, help="open this core dump of COMMAND")
    debug.add_argument(
        "--ex",
        metavar="GDB_COMMAND",
        action="append",
        default=[],
        help="run this command when gdb starts; may be repeated",
    )
    debug.add_argument("--batch", action="store_true", help="quit gdb after the --ex commands")
    debug.set_defaults(run=_debug)


def _add_symbols_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--symbols",
        metavar="ZIP",
        action="append",
        type=Path,
        required=True,
        help="the wheel's *.symbols.zip; repeat the option for several wheels",
    )


def _symbolize(options: argparse.Namespace) -> None:
    from bazelwheel.symbols import bundle, symbolize, traces

    with contextlib.ExitStack() as stack:
        bundles = stack.enter_context(bundle.opened(options.symbols))
        is_piped = options.trace in (None, "-")
        stream = sys.stdin.buffer if is_piped else stack.enter_context(open(options.trace, "rb"))
        lines = traces.read(stream, options.trace or "the trace")
        status = os.fstat(stream.fileno())
        trace_time = status.st_mtime if stat.S_ISREG(status.st_mode) else None
        matcher = symbolize.BinaryMatcher(bundles.binaries(), trace_time, options.assume_same_build)
        cli_shared.write("".join(symbolize.symbolize(lines, matcher, options.provisioner)))


def _debug(options: argparse.Namespace) -> int:
    from bazelwheel.symbols import bundle, debugger

    if not options.further:
        remedy = "Give the command after --, as in: -- python -c 'import demo'"
        raise UsageError("debug", "has no command to run", remedy)
    flags = [f"--eval-command={command}" for command in options.ex]
    if options.batch:
        flags.append("--batch")
    with bundle.opened(options.symbols) as bundles:
        command = debugger.command(
            bundles, options.further, flags, options.core, options.provisioner
        )
        # Ctrl-C is how the user pauses the program in gdb, so it must not end this process.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call(command)
        return 1 if status or debugger.has_loaded_another_build(bundles) else 0
