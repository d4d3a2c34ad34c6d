"""Finds the places where a wheel's binaries contradict its tags."""

import collections
import re
from collections.abc import Iterator

from bazelwheel.examine.findings import RawFinding, finding, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import python_abi, registry
from bazelwheel.wheel import module_names


def check(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Compares the platform, Python and ABI tags with what the binaries need."""
    if any(tag.platform == "any" for tag in wheel.tags):
        yield from _binaries_in_pure_wheel(wheel, importance)
    elif wheel.tags:
        yield from _platform_tags(wheel, importance)
        yield from _false_modules(wheel, importance)
    yield from _module_suffixes(wheel, importance)
    yield from _linked_pythons(wheel, importance)
    yield from _stable_abi(wheel, importance)


def _binaries_in_pure_wheel(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    # A wheel with a build for each of several systems chooses among them when it is imported.
    systems = {
        (each.binary.system, each.binary.architecture) for each in wheel.members if each.binary
    }
    cause = "is a binary, but the wheel is tagged for any platform"
    for path, member in wheel.by_path.items():
        if path in wheel.binaries:
            yield finding(
                "tag-any", path, cause, importance.must_match_tags(path) and len(systems) == 1
            )
        elif member.binary and not member.binary.is_program:
            yield warning("tag-any", path, cause)


def _false_modules(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Finds files that are named as extension modules, but are not binaries for the platform."""
    platform, *others = {registry.of_tag(tag.platform) for tag in wheel.tags}
    if others or not platform:
        return
    for member in wheel.false_modules:
        is_error = not (
            importance.has_other_build(member.path) or importance.is_optional(member.path)
        )
        cause = f"is named as an extension module, but is not a binary for {platform.title}"
        yield finding("binary-damaged", member.path, cause, is_error)


def _platform_tags(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    tags = {tag.platform for tag in wheel.tags}
    # Android's binaries look like those of Linux, and nothing here says what its tags promise.
    if not wheel.systems and any(tag.startswith("android") for tag in tags):
        return
    unserved = [
        each for each in wheel.systems if not any(map(each.accepts, wheel.binaries.values()))
    ]
    for path, binary in wheel.binaries.items():
        matching = [each for each in wheel.systems if each.accepts(binary)]
        # With a tag for two processors, Python on each will import the same file.
        is_half = path in wheel.modules and any(
            each.tag == other.tag and each not in matching
            for each in wheel.systems
            for other in matching
        )
        if not matching or unserved or is_half:
            built_for = f"{registry.of_binary(binary).title} on {binary.architecture}"
            other_tags = some({each.tag for each in wheel.systems if each not in matching} or tags)
            cause = f"is for {built_for}, but the wheel is tagged {other_tags}"
            is_error = (
                bool(unserved or wheel.modules)
                and importance.must_match_tags(path)
                and not importance.has_other_build(path)
            )
            yield finding("tag-architecture", path, cause, is_error)
        for system in matching:
            for defect in system.broken_promises(binary, wheel.library_names):
                yield finding(defect.code, path, defect.cause, importance.must_match_tags(path))


def _linked_pythons(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Finds the binaries that link to the library of one Python, when the tags allow another."""
    abis = {tag.interpreter if tag.abi == "none" else tag.abi for tag in wheel.tags}
    for path, binary in wheel.binaries.items():
        if binary.python_abi and (others := abis - {binary.python_abi}):
            cause = (
                f"links to the library of {binary.python_abi}, but the wheel is for {some(others)}"
            )
            is_error = importance.breaks_import(path) and not importance.has_other_build(path)
            yield finding("tag-abi", path, cause, is_error and bool(wheel.modules))


def _module_suffixes(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Finds the modules whose file suffix fits only some of the Pythons that the tags allow."""
    paths_by_module = collections.defaultdict(list)
    for path, name in wheel.modules.items():
        paths_by_module[name].append(path)
    pairs = {(tag.interpreter, tag.abi) for tag in wheel.tags}
    for paths in paths_by_module.values():
        failing_tags = [
            f"{python}-{abi}"
            for python, abi in pairs
            if not any(module_names.suits_python(path, python, abi) for path in paths)
        ]
        failing_tags += [
            system.tag for system in wheel.systems if not any(map(system.imports, paths))
        ]
        if failing_tags:
            cause = f"has a file suffix that not every Python for {some(failing_tags)} will import"
            yield finding("tag-abi", paths[0], cause, importance.breaks_import(paths[0]))


def _stable_abi(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Finds the binaries of an abi3 wheel that use more than its oldest Python's stable ABI."""
    pythons = [tag.interpreter for tag in wheel.tags if tag.abi == "abi3"]
    minors = [int(each[3:]) for each in pythons if re.fullmatch(r"cp3\d{1,3}", each)]
    if not minors:
        return
    oldest = min(minors)
    defined_in_wheel = {
        name for binary in wheel.binaries.values() for name in binary.symbols.python_exports
    }
    for path, binary in wheel.binaries.items():
        used = binary.symbols.python_imports - defined_in_wheel
        if outside := python_abi.outside_stable_abi(path, used, oldest):
            cause = f"uses {some(outside.values())}, outside the stable ABI of Python 3.{oldest}"
            # A library from another wheel may define names that look like CPython's.
            is_certain = not _needs_other_wheels(wheel, path)
            yield finding("tag-abi3", path, cause, is_certain and importance.breaks_import(path))


def _needs_other_wheels(wheel: Wheel, path: str) -> bool:
    binary = wheel.binaries[path]
    others = {wheel.lookup_name(path, name) for name in binary.needed} - wheel.library_names
    return not all(map(registry.of_binary(binary).newest_system([binary]).supplies, others))
