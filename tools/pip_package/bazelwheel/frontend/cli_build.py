"""The commands that set a project up or run Bazel on it.

They are `init`, `migrate`, `build`, `compile-commands` and `bazel`.
"""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bazelwheel.bazel import compile_commands, defaults, invoke, workspace
from bazelwheel.bazel.build import build_matrix
from bazelwheel.bazel.project import Project
from bazelwheel.errors import UsageError
from bazelwheel.frontend import cli_shared, console
from bazelwheel.host import Host
from bazelwheel.provision import locks
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import TARGETS, Target

_BY_ARCHITECTURE = {each.architecture: each for each in TARGETS if each.libc == "glibc"}
_DEBUG_FLAG = re.compile(r"(^| )(-c|--compilation_mode|--config)[= ](dbg|asan|tsan|ubsan)( |$)")


def add_commands(add: cli_shared.AddParser) -> None:
    """Declares these commands and their arguments."""
    init = add("init", help="start a project, or add bazelwheel to one")
    cli_shared.add_project(init)
    _add_origin(init)
    init.add_argument("--ci", choices=["github"], help="also write workflows")
    init.set_defaults(run=_init)

    migrate = add("migrate", help="convert a py_wheel, setup.py or setup.cfg")
    cli_shared.add_project(migrate)
    migrate.add_argument(
        "--like", metavar="WHEEL", type=Path, help="take the metadata from a published wheel"
    )
    migrate.add_argument(
        "--from",
        dest="source",
        metavar="SOURCE",
        help="which one to carry over if DIR has several: the name of a py_wheel, or setuptools",
    )
    _add_origin(migrate)
    migrate.set_defaults(run=_migrate)

    build = add("build", help="build a project's wheel", epilog="Words after -- go to Bazel.")
    cli_shared.add_project(build)
    build.add_argument(
        "-o", "--output", metavar="OUT", type=Path, help="default: DIR/dist, or DIR/dist-CONFIG"
    )
    build.add_argument(
        "--config",
        type=_config,
        default="release",
        help="release (the default), dbg, asan, tsan, ubsan, or one from the workspace's .bazelrc",
    )
    build.add_argument(
        "--python",
        type=_choices(locks.python_versions()),
        default=[],
        help="target versions, such as 3.11,3.12 (default: the workspace's, or this Python)",
    )
    build.add_argument(
        "--arch",
        type=_choices(list(_BY_ARCHITECTURE)),
        default=[],
        help="target processors, such as aarch64 or x86_64,aarch64 (default: this machine's)",
    )
    build.set_defaults(run=_build)

    database = add(
        "compile-commands",
        help="write compile_commands.json, for clangd and clang-tidy",
        epilog="Words after -- go to Bazel.",
    )
    cli_shared.add_project(database)
    database.add_argument("--config", type=_config, default="dbg", help="default: dbg")
    database.set_defaults(run=_compile_commands)

    add("bazel", help="run the workspace's Bazel, as build does")


def _add_origin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--origin",
        help="where the project gets bazelwheel: a git+ URL with a commit, a wheel or a checkout"
        " (default: where this one came from)",
    )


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
    from bazelwheel.scaffold import init, pin, workflows

    source = pin.parse(options.origin) if options.origin else pin.installed()
    outcome = init.initialize(options.project, source)
    if options.ci:
        workflows.add(outcome, options.project, source)
        if source.url.startswith("file:"):
            console.say(f"warning: GitHub cannot install bazelwheel from {source.url}")
            console.say("  Put a git+https URL with a commit in ORIGIN of each workflow.")
    for file in outcome.written:
        print(f"wrote {file}")
    for file, lines in outcome.to_add.items():
        print(f"\nAdd to {file}:\n\n{lines.rstrip()}")
    for advice in outcome.advice:
        print(f"\n{advice}")


def _migrate(options: argparse.Namespace) -> None:
    from bazelwheel.migrate import carry_over, summary
    from bazelwheel.scaffold import pin

    source = pin.parse(options.origin) if options.origin else pin.installed()
    migration = carry_over.migrate(options.project, source, options.like, options.source)
    cli_shared.write(summary.text(migration, options.like))


def _build(options: argparse.Namespace) -> None:
    folder = "dist" if options.config == "release" else f"dist-{options.config}"
    output = options.output or options.project / folder
    if folder == "dist" and not options.output and _DEBUG_FLAG.search(" ".join(options.further)):
        remedy = "Put --config dbg before the --, or choose a folder with -o."
        raise UsageError(output, "is for release wheels, and Bazel's flags ask for dbg", remedy)
    project = _open(options)
    targets = _targets(project.provisioner.host, options.arch, options.python)
    for wheel in build_matrix(project, output, targets):
        print(wheel, flush=True)


def _targets(host: Host, architectures: Sequence[str], pythons: Sequence[str]) -> list[Target]:
    machines = [_BY_ARCHITECTURE[each] for each in architectures] or [host.native_target]
    return [machine.with_python(python) for machine in machines for python in pythons or [""]]


def _open(options: argparse.Namespace) -> Project:
    return Project.open(options.project, options.config, options.further, options.provisioner)


def _compile_commands(options: argparse.Namespace) -> None:
    project = _open(options)
    output = project.root / "compile_commands.json"
    console.say(f"{compile_commands.write(project, output)} source files")
    print(output)


def bazel(arguments: list[str], provisioner: Provisioner) -> None:
    """Replaces this process with the workspace's Bazel."""
    command, environment = invoke.command(workspace.require(Path()), arguments, provisioner)
    os.execve(command[0], command, environment)
