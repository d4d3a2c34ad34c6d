"""Finds the places where a wheel's binaries contradict its tags."""

import collections
import posixpath
import re
from collections.abc import Iterator

from bazelwheel.examine.findings import RawFinding, finding
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import python_abi, registry
from bazelwheel.native.model import Binary
from bazelwheel.wheel import module_names

_SUFFIXES_OF_OTHER_SYSTEMS = (".dll", ".dylib", ".pyd")


def check(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Compares the platform, Python and ABI tags with what the binaries need."""
    if any(tag.platform == "any" for tag in wheel.tags):
        yield from _binaries_in_pure_wheel(wheel, importance)
    elif wheel.tags:
        yield from _platform_tags(wheel, importance)
        yield from _false_modules(wheel, importance)
    yield from _module_suffixes(wheel, importance)
    yield from _stable_abi(wheel, importance)


def _binaries_in_pure_wheel(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    foreign_modules = {each.path for each in wheel.false_modules if each.is_for_another_system}
    foreign_by_name = {path for path in wheel.by_path if path.endswith(_SUFFIXES_OF_OTHER_SYSTEMS)}
    foreign = sorted(foreign_modules | foreign_by_name)
    # Count the systems that the binaries are for. A suffix stands for an unsupported system.
    systems = {binary.architecture for binary in wheel.binaries.values()}
    systems |= {posixpath.splitext(path)[1].replace("pyd", "dll") for path in foreign}
    for path in [*wheel.binaries, *foreign]:
        if path in wheel.binaries:
            matters = importance.must_match_tags(path)
        else:
            # A DLL may be a .NET assembly, which runs anywhere, so its name alone proves nothing.
            matters = path in foreign_modules and not importance.is_optional(path)
        # A wheel with a build for each of several systems chooses among them when it is imported.
        cause = "is a binary, but the wheel is tagged for any platform"
        yield finding("tag-any", path, cause, matters and len(systems) == 1)


def _false_modules(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    """Finds files that are named as extension modules, but are not binaries for the platform."""
    platform, *others = {registry.of_tag(tag.platform) for tag in wheel.tags}
    if others or not platform:
        return
    for member in wheel.false_modules:
        is_error = not (
            importance.has_other_build(member.path) or importance.is_optional(member.path)
        )
        code = "tag-architecture" if member.is_for_another_system else "binary-damaged"
        cause = f"is named as an extension module, but is not a binary for {platform.title}"
        yield finding(code, member.path, cause, is_error)


def _platform_tags(wheel: Wheel, importance: Importance) -> Iterator[RawFinding]:
    tags = {tag.platform for tag in wheel.tags}
    # Android's binaries look like those of Linux, and nothing here says what its tags promise.
    if not wheel.systems and any(tag.startswith("android") for tag in tags):
        return
    present = {binary.architecture for binary in wheel.binaries.values()}
    lacks_an_architecture = any(system.architecture not in present for system in wheel.systems)
    for path, binary in wheel.binaries.items():
        matching = [each for each in wheel.systems if each.architecture == binary.architecture]
        if not matching or lacks_an_architecture:
            built_for = f"{registry.of_binary(binary).title} on {binary.architecture}"
            other_tags = some(tags - {system.tag for system in matching})
            cause = f"is for {built_for}, but the wheel is tagged {other_tags}"
            is_error = (
                (lacks_an_architecture or bool(wheel.modules))
                and importance.must_match_tags(path)
                and not importance.has_other_build(path)
            )
            yield finding("tag-architecture", path, cause, is_error)
        for system in matching:
            for defect in system.broken_promises(binary, wheel.library_names):
                yield finding(defect.code, path, defect.cause, importance.must_match_tags(path))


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
            is_certain = not _needs_other_wheels(wheel, binary)
            yield finding("tag-abi3", path, cause, is_certain and importance.breaks_import(path))


def _needs_other_wheels(wheel: Wheel, binary: Binary) -> bool:
    platform, others = registry.of_binary(binary), set(binary.needed) - wheel.library_names
    return not all(platform.is_system_library(name, binary.architecture) for name in others)
