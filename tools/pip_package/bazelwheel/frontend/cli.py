"""The `bazelwheel` command. Results go to stdout, and progress and errors to stderr."""

import argparse
import os
import sys
from collections.abc import Sequence

import bazelwheel
from bazelwheel.frontend import cli_build, cli_debug, cli_examine, cli_repair, cli_review, console
from bazelwheel.host import Host
from bazelwheel.provision.provisioner import Provisioner

# These commands pass the words after `--` on to another program.
_TAKE_FURTHER_WORDS = ("build", "compile-commands", "debug", "review")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    provisioner = Provisioner(Host.current(), console.say)
    if words[:1] == ["bazel"]:  # All further words go to Bazel, even --help.
        return console.exit_status(lambda: cli_build.bazel(words[1:], provisioner))
    end = words.index("--") if "--" in words and words[0] in _TAKE_FURTHER_WORDS else len(words)
    # Every command gets these two beside its own arguments.
    common = argparse.Namespace(further=words[end + 1 :], provisioner=provisioner)
    options = _parser().parse_args(words[:end], common)
    return console.exit_status(lambda: _run(options))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bazelwheel", description=bazelwheel.__doc__)
    parser.add_argument("--version", action="version", version=f"%(prog)s {bazelwheel.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for family in (cli_build, cli_repair, cli_examine, cli_debug, cli_review):
        family.add_commands(commands.add_parser)
    return parser


def _run(options: argparse.Namespace) -> int | None:
    try:
        status: int | None = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader of our output, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status
