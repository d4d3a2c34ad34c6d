"""Builds a project's wheels for several platforms and Pythons, and tests those that run here."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.bazel import defaults, target_python
from bazelwheel.bazel.build import build_wheel
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import locks
from bazelwheel.settings import document
from bazelwheel.target import PYTHON_VERSIONS, Target

_ABI3_OR_NONE = re.compile(r"-(?:cp3(\d+)-abi3|py3-none)-[^-]+$")
_NO_TESTS_RAN = 4


@dataclasses.dataclass
class Built:
    """One wheel of a release."""

    wheel: Path
    target: Target
    project: Project
    """The project with the flags that built it."""
    pythons: list[str]
    """The wanted Pythons that it serves. The list grows until the next platform is built."""


@dataclasses.dataclass(frozen=True)
class Outcome:
    """What testing one wheel showed."""

    text: str
    has_failed: bool = False


def build_matrix(
    project: Project, output: Path, targets: Sequence[Target], skips_unavailable: bool = False
) -> Iterator[Built]:
    """Builds the fewest wheels that cover `targets`, and yields each as soon as it is in `output`.

    Symbol bundles go in a sibling folder whose name ends in "-symbols". With `skips_unavailable`, a
    Python that bazelwheel lacks for a platform is left out there with a warning.
    """
    named = output if output.name not in ("", "..") else output.resolve()
    symbols = Path(f"{named}-symbols")
    for _, same_machine in itertools.groupby(targets, lambda target: target.name):
        built: list[Built] = []
        # The oldest Python goes first, because its wheel may be abi3 and serve the later ones.
        for target in sorted(same_machine, key=lambda target: target.python):
            if earlier := next(
                (each for each in built if _serves(each.wheel, target.python)), None
            ):
                project.progress(f"{earlier.wheel.name} also serves Python {target.python}.")
                earlier.pythons.append(target.python)
            elif skips_unavailable and not locks.of_python(target).exists():
                project.progress(f"warning: there is no Python {target.python} for {target.name}")
            else:
                flags = [*_flags_for(project, target), *project.flags]
                chosen = dataclasses.replace(project, flags=flags)
                wheel = build_wheel(chosen, output, symbols)
                built.append(Built(wheel, target, chosen, [target.python]))
                yield built[-1]


def build_release(
    project: Project, output: Path, targets: Sequence[Target], skips_unavailable: bool
) -> Iterator[Built]:
    """Does what `build_matrix` does, and adds each plugin on the platforms that it suits."""
    for name, same_machine in itertools.groupby(targets, lambda target: target.name):
        wanted = list(same_machine)
        wheels = []
        for built in build_matrix(project, output, wanted, skips_unavailable):
            wheels.append(built)
            yield built
        for plugin in project.plugins() if wheels else ():
            # These flags are the ones that Bazel last analysed, so asking costs little.
            if dataclasses.replace(plugin, flags=wheels[-1].project.flags).suits_platform():
                yield from build_matrix(plugin, output, wanted, skips_unavailable)
            else:
                project.progress(f"{plugin.settings.target} is not for {name}.")


def require_for_target(built: Built) -> None:
    """Raises if the wheel is for another platform, as a workspace's own compiler can make it."""
    family, _, processor = built.target.name.partition("_")
    tag = built.wheel.stem.rpartition("-")[2]
    if tag != "any" and not (tag.startswith(family) and tag.endswith((processor, "universal2"))):
        raise BazelwheelError(
            built.wheel,
            f"is what the build for {built.target.name} gave",
            "Choose prebuilt files with a select(), and register a compiler for that platform"
            " before any that would take it for another.",
        )


def pythons_of(project: Project) -> Sequence[str]:
    """Returns the versions of Python that the project's release is for."""
    return project.settings.pythons or _allowed_pythons(project.folder / "pyproject.toml")


def find_tests(project: Project) -> list[str]:
    """Returns the labels of the wheel_test rules for the project's wheel, but for manual ones."""
    wheel = re.escape(project.query(f'"{project.settings.target}"').decode().strip())
    tests = f'attr(wheel, "^{wheel}$", kind("^_wheel_test ", //...))'
    found = project.query(f'let tests = {tests} in $tests - attr(tags, "\\bmanual\\b", $tests)')
    return found.decode().splitlines()


def run_tests(built: Built, tests: Sequence[str]) -> Outcome:
    """Runs the tests on a wheel, if this machine or an emulator on it can."""
    is_native = built.project.provisioner.host.runs(built.target)
    emulator = None if is_native else _emulator(built)
    if not (is_native or emulator):
        return Outcome("built, not run")
    if not tests:
        return Outcome("built, not run: it has no wheel_test")
    options = ["--skip_incompatible_explicit_targets", "--test_output=errors"]
    status, events = built.project.test(tests, options)
    how = f" under {emulator}" if emulator else ""
    if status not in (0, _NO_TESTS_RAN):
        return Outcome(f"FAILED{how}", has_failed=True)
    if any("testSummary" in event for event in events):
        return Outcome(f"passed{how}")
    return Outcome(f"built, not run: it needs {emulator}" if emulator else "built, not run")


def _emulator(built: Built) -> str | None:
    """Names what would run the wheel here. private/emulators.bzl looks for the same programs."""
    host, target = built.project.provisioner.host, built.target
    is_same_processor = host.architecture == target.architecture
    if host.system != "linux" or target.system == "macos":
        return None
    if target.system == "windows":
        return "Wine" if is_same_processor else None
    names = [] if is_same_processor else [f"qemu-{target.architecture}"]
    return " and ".join([*names, "musl's loader"] if target.libc == "musl" else names)


def _flags_for(project: Project, target: Target) -> list[str]:
    python = target_python.demanding(project.root, target.python) if target.python else []
    return [*defaults.platform_flags(project.provisioner.host, target), *python]


def _serves(wheel: Path, python: str) -> bool:
    """Whether the wheel's tags also cover that version of Python."""
    tags = _ABI3_OR_NONE.search(wheel.name)
    if not tags or not tags[1]:
        return bool(tags)
    return not python.endswith("t") and int(tags[1]) <= int(python.removeprefix("3."))


def _allowed_pythons(pyproject: Path) -> list[str]:
    """Returns the versions of Python that bazelwheel supports and `requires-python` allows."""
    # Free-threaded Pythons are left out, because only the author knows if the code supports them.
    known = [version for version in PYTHON_VERSIONS if not version.endswith("t")]
    table = document.read(pyproject).get("project")
    if not isinstance(table, dict) or "requires-python" not in table:
        return known

    # It is slow to import, and most builds do not get here.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    required = str(table["requires-python"])
    try:
        specifiers = SpecifierSet(required)
    except InvalidSpecifier as error:
        cause = f"requires-python is {required!r}, which is not a version specifier"
        raise BazelwheelError(pyproject, cause, 'Write it like ">=3.11".') from error
    # One wheel serves all patch releases, so ">=3.11.4" still needs a wheel for 3.11.
    allowed = [
        version
        for version in known
        if any(f"{version}.{patch}" in specifiers for patch in range(100))
    ]
    if not allowed:
        cause = f"requires-python is {required!r}, which leaves no Python to build a release for"
        raise BazelwheelError(pyproject, cause, f"Allow one of {', '.join(known)}.")
    return allowed
