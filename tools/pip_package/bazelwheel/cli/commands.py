"""Parses the command line and calls the library. Results go to stdout, progress to stderr."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import bazelwheel
from bazelwheel import console
from bazelwheel.bazel import defaults, invoke, workspace
from bazelwheel.bazel.build import build_matrix
from bazelwheel.bazel.project import Project
from bazelwheel.errors import UsageError
from bazelwheel.provision import locks

_DEBUG_FLAG = re.compile(r"(^| )(-c|--compilation_mode|--config)[= ]dbg( |$)")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["bazel"]:  # Every word after it is Bazel's, --help included.
        return console.exit_status(lambda: _bazel(words[1:]))
    end = words.index("--") if words[:1] == ["build"] and "--" in words else len(words)
    options = _parser().parse_args(words[:end], argparse.Namespace(bazel_flags=words[end + 1 :]))
    return console.exit_status(lambda: options.run(options))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bazelwheel", description=bazelwheel.__doc__)
    parser.add_argument("--version", action="version", version=f"%(prog)s {bazelwheel.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="start a project, or add bazelwheel to one")
    init.add_argument("project", metavar="DIR", nargs="?", type=Path, default=Path())
    init.add_argument(
        "--origin",
        help="where the project gets bazelwheel: a git+ URL with a commit, a wheel or a checkout"
        " (default: where this one came from)",
    )
    init.set_defaults(run=_init)

    build = commands.add_parser(
        "build", help="build a project's wheel", epilog="Words after -- go to Bazel."
    )
    build.add_argument("project", metavar="DIR", nargs="?", type=Path, default=Path())
    build.add_argument(
        "-o", "--output", metavar="OUT", type=Path, help="default: DIR/dist, or DIR/dist-CONFIG"
    )
    build.add_argument(
        "--config",
        type=_config,
        default="release",
        help="release (the default), dbg, or one from the workspace's .bazelrc",
    )
    build.add_argument(
        "--python",
        type=_choices(locks.python_versions()),
        default=[],
        help="target versions, such as 3.11,3.12 (default: this Python)",
    )
    build.add_argument(
        "--arch",
        type=_choices(locks.ARCHITECTURES),
        default=[],
        help="target processors, such as aarch64 or x86_64,aarch64 (default: this machine's)",
    )
    build.set_defaults(run=_build)

    commands.add_parser("bazel", help="run the workspace's Bazel, as build does")
    return parser


def _config(name: str) -> str:
    if not defaults.CONFIG_NAME.fullmatch(name):
        raise argparse.ArgumentTypeError(f"{name!r} is not the name of a config, such as dbg")
    return name


def _choices(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = [word.strip() for word in text.split(",")]
        if not set(chosen) <= set(known):
            raise argparse.ArgumentTypeError(f"{text!r} is not a choice among {', '.join(known)}")
        return list(dict.fromkeys(chosen))

    return parse


def _init(options: argparse.Namespace) -> None:
    from bazelwheel.scaffold import init, origin  # Slow to import, and `build` should start fast.

    source = origin.parse(options.origin) if options.origin else origin.installed()
    outcome = init.initialize(options.project, source)
    for file in outcome.written:
        print(f"wrote {file}")
    for file, lines in outcome.to_add.items():
        print(f"\nAdd to {file}:\n\n{lines.rstrip()}")


def _build(options: argparse.Namespace) -> None:
    folder = "dist" if options.config == "release" else f"dist-{options.config}"
    output = options.output or options.project / folder
    if (
        folder == "dist"
        and not options.output
        and _DEBUG_FLAG.search(" ".join(options.bazel_flags))
    ):
        remedy = "Put --config dbg before the --, or choose a folder with -o."
        raise UsageError(output, "is for release wheels, and Bazel's flags ask for dbg", remedy)
    project = Project.open(options.project, options.config, options.bazel_flags, console.say)
    for wheel in build_matrix(project, output, options.python, options.arch):
        print(wheel, flush=True)


def _bazel(arguments: list[str]) -> None:
    command, environment = invoke.command(workspace.require(Path()), arguments, console.say)
    os.execve(command[0], command, environment)
