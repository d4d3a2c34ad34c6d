"""The commands that set a project up or run Bazel on it.

They are `init`, `migrate`, `build`, `compile-commands` and `bazel`.
"""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bazelwheel.bazel import defaults, invoke, release, workspace
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.frontend import cli_shared, console
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import PYTHON_VERSIONS, TARGETS, Target, named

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
        type=_choices(PYTHON_VERSIONS),
        default=[],
        help="target versions, such as 3.11,3.12 (default: the workspace's, or this Python)",
    )
    machines = build.add_mutually_exclusive_group()
    machines.add_argument(
        "--platform",
        type=_choices([each.name for each in TARGETS]),
        default=[],
        help="target platforms, such as win_amd64,macosx_arm64 (default: this machine's)",
    )
    machines.add_argument(
        "--arch",
        type=_choices(list(_BY_ARCHITECTURE)),
        default=[],
        help="target processors for manylinux, such as aarch64 or x86_64,aarch64",
    )
    build.add_argument(
        "--all",
        action="store_true",
        help="build the release that pyproject.toml declares, run its tests, and print a table",
    )
    build.add_argument("--no-test", action="store_true", help="with --all, run no tests")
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
    if options.no_test and not options.all:
        raise UsageError("--no-test", "has no effect without --all", "Leave it out.")
    project = _open(options)
    project.prepare_for_many_builds()
    machines = [*map(named, options.platform), *(_BY_ARCHITECTURE[each] for each in options.arch)]
    if options.all:
        _build_release(options, project, machines, output)
        return
    targets = _targets(machines or [project.provisioner.host.native_target], options.python or [""])
    for built in release.build_matrix(project, output, targets):
        if options.platform:
            release.require_for_target(built)
        print(built.wheel, flush=True)


def _build_release(
    options: argparse.Namespace, project: Project, machines: Sequence[Target], output: Path
) -> None:
    machines = machines or list(map(named, project.settings.platforms))
    targets = _targets(machines, options.python or release.pythons_of(project))
    is_implied = not (options.python or project.settings.pythons)
    tested = [] if options.no_test else [project, *project.plugins()]
    tests = {each.settings.target: release.find_tests(each) for each in tested}
    results = []
    # Each wheel is tested at once, while Bazel still has the analysis of its platform.
    for built in release.build_release(project, output, targets, skips_unavailable=is_implied):
        release.require_for_target(built)
        outcome = release.Outcome("built, not run")
        if not options.no_test:
            outcome = release.run_tests(built, tests[built.project.settings.target])
        results.append((built, outcome))
    rows = [("Wheel", "Platform", "Pythons", "Tests")]
    rows += [
        (str(built.wheel), built.target.name, ", ".join(built.pythons), outcome.text)
        for built, outcome in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cli_shared.write(
        "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
    )
    if failed := [built.wheel.name for built, outcome in results if outcome.has_failed]:
        remedy = "Bazel's reasons are above. Do not publish this release."
        raise BazelwheelError(", ".join(failed), "did not pass the tests", remedy)


def _targets(machines: Sequence[Target], pythons: Sequence[str]) -> list[Target]:
    return [machine.with_python(python) for machine in machines for python in pythons]


def _open(options: argparse.Namespace) -> Project:
    return Project.open(options.project, options.config, options.further, options.provisioner)


def _compile_commands(options: argparse.Namespace) -> None:
    from bazelwheel.bazel import compile_commands

    project = _open(options)
    output = project.root / "compile_commands.json"
    console.say(f"{compile_commands.write(project, output)} source files")
    print(output)


def bazel(arguments: list[str], provisioner: Provisioner) -> None:
    """Replaces this process with the workspace's Bazel."""
    command, environment = invoke.command(workspace.require(Path()), arguments, provisioner)
    os.execve(command[0], command, environment)
