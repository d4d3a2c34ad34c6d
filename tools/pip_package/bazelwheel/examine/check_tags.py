"""Finds the places where a wheel's binaries contradict its tags."""

import collections
import posixpath
import re
from collections.abc import Iterator

from bazelwheel.examine.findings import Finding, finding
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import python_abi, registry
from bazelwheel.native.model import Binary
from bazelwheel.wheel import module_names

_SUFFIXES_OF_OTHER_SYSTEMS = (".dll", ".dylib", ".pyd")


def check(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    """Compares the platform, Python and ABI tags with what the binaries need."""
    if any(tag.platform == "any" for tag in wheel.tags):
        yield from _binaries_in_pure_wheel(wheel, importance)
    elif wheel.tags:
        yield from _platform_tags(wheel, importance)
        yield from _false_modules(wheel, importance)
    yield from _module_suffixes(wheel, importance)
    yield from _stable_abi(wheel, importance)


def _binaries_in_pure_wheel(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    others = {member.path for member in wheel.false_modules if member.is_for_another_system}
    named = {path for path in wheel.by_path if path.endswith(_SUFFIXES_OF_OTHER_SYSTEMS)}
    foreign = sorted(others | named)
    systems = {binary.architecture for binary in wheel.binaries.values()}
    systems |= {posixpath.splitext(path)[1].replace("pyd", "dll") for path in foreign}
    for path in [*wheel.binaries, *foreign]:
        if path in wheel.binaries:
            matters = importance.contradicts_tag(path)
        else:
            # A DLL may be a .NET assembly, which runs anywhere, so its name alone proves nothing.
            matters = path in others and not importance.is_optional(path)
        # A wheel with a build for each of several systems chooses among them when it is imported.
        cause = "is a binary, in a wheel for any platform"
        yield finding("tag-any", path, cause, matters and len(systems) == 1)


def _false_modules(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    platform, *others = {registry.of_tag(tag.platform) for tag in wheel.tags}
    if others or not platform:
        return
    for member in wheel.false_modules:
        breaks = not (importance.has_twin(member.path) or importance.is_optional(member.path))
        code = "tag-architecture" if member.is_for_another_system else "binary-damaged"
        cause = f"is named as a module, and is no binary for {platform.title}"
        yield finding(code, member.path, cause, breaks)


def _platform_tags(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    tags = {tag.platform for tag in wheel.tags}
    # Android shares its binary format with Linux, and no policy here describes it.
    if not wheel.systems and any(tag.startswith("android") for tag in tags):
        return
    present = {binary.architecture for binary in wheel.binaries.values()}
    absent = {system.architecture for system in wheel.systems} - present
    for path, binary in wheel.binaries.items():
        own = [each for each in wheel.systems if each.architecture == binary.architecture]
        if not own or absent:
            built_for = f"{registry.of_binary(binary).title} on {binary.architecture}"
            cause = f"is for {built_for}, and the wheel for {some(tags - {s.tag for s in own})}"
            breaks = bool(absent or wheel.modules) and importance.contradicts_tag(path)
            yield finding("tag-architecture", path, cause, breaks and not importance.has_twin(path))
        for system in own:
            for defect in system.broken_promises(binary, wheel.library_names):
                yield finding(defect.code, path, defect.cause, importance.contradicts_tag(path))


def _module_suffixes(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    paths_by_module = collections.defaultdict(list)
    for path, name in wheel.modules.items():
        paths_by_module[name].append(path)
    pairs = {(tag.interpreter, tag.abi) for tag in wheel.tags}
    for paths in paths_by_module.values():
        unserved = [
            f"{python}-{abi}"
            for python, abi in pairs
            if not any(module_names.suits_python(path, python, abi) for path in paths)
        ]
        unserved += [system.tag for system in wheel.systems if not any(map(system.imports, paths))]
        if unserved:
            cause = f"has a suffix that not every Python of {some(unserved)} imports"
            yield finding("tag-abi", paths[0], cause, importance.breaks_import(paths[0]))


def _stable_abi(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    pythons = [tag.interpreter for tag in wheel.tags if tag.abi == "abi3"]
    minors = [int(each[3:]) for each in pythons if re.fullmatch(r"cp3\d{1,3}", each)]
    if not minors:
        return
    oldest = min(minors)
    own = {name for binary in wheel.binaries.values() for name in binary.symbols.python_exports}
    for path, binary in wheel.binaries.items():
        used = binary.symbols.python_imports - own
        if outside := python_abi.outside_stable_abi(path, used, oldest):
            cause = f"uses {some(outside.values())}, outside the stable ABI of Python 3.{oldest}"
            # A library from another wheel may define names that look like CPython's.
            is_certain = not _needs_other_wheels(wheel, binary)
            yield finding("tag-abi3", path, cause, is_certain and importance.breaks_import(path))


def _needs_other_wheels(wheel: Wheel, binary: Binary) -> bool:
    platform, others = registry.of_binary(binary), set(binary.needed) - wheel.library_names
    return not all(platform.is_system_library(name, binary.architecture) for name in others)
