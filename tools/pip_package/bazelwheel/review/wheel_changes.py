"""Builds the wheel before and after a change, and reports the ways in which it has got worse."""

import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from bazelwheel.bazel.build import build_wheel
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import checks, diff, diff_text
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import stable_path
from bazelwheel.markup import some
from bazelwheel.native import registry
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.objections import Objection
from bazelwheel.settings import document, table

_PYTHON_ENTRY_POINTS = ("PyInit", "PyModExport")


def build_and_compare(change: Change, checkout: Checkout) -> tuple[str, list[Objection]]:
    """Returns how the wheel and its plugins differ as Markdown, and the findings about that.

    The change's head must be checked out. Afterwards, the fork may be checked out instead.
    """
    pyproject = checkout.pyproject
    with tempfile.TemporaryDirectory() as scratch:
        try:
            heads = {
                label: build_wheel(each, Path(scratch, "head"))
                for label, each in _with_plugins(checkout.project()).items()
            }
        except BazelwheelError as error:
            message = "The wheel does not build."
            return "", [Objection("build-failed", message, pyproject, log=str(error))]
        # A plugin may have a pyproject.toml of its own, with another limit.
        findings = list(_check_size(change, heads[""], pyproject))
        checkout.switch(change.fork)
        bases: dict[str, Path] = {}
        try:
            for label, each in _with_plugins(checkout.project()).items():
                bases[label] = build_wheel(each, Path(scratch, "base"))
        except BazelwheelError as error:
            message = "The base's wheel does not build."
            findings.append(Objection("base-unbuilt", message, log=str(error)))
        texts, may_remove = [], False
        for label, new in heads.items():
            findings += _check_for_new_errors(bases.get(label), new, checkout)
            if old := bases.get(label):
                difference = diff.compare(old, new)
                findings += _check_minimum_system(old, new, pyproject)
                if _raises_major_version(difference):
                    may_remove = True
                else:
                    findings += _check_for_removals(change, difference, pyproject)
                    findings += _check_gpu_code(difference, pyproject)
                texts.append(diff_text.markdown(difference))
    for label in () if may_remove else sorted(bases.keys() - heads.keys()):
        findings.append(Objection("plugin-removed", f"{label} is no longer released.", pyproject))
    return "\n".join(texts), findings


def _with_plugins(project: Project) -> dict[str, Project]:
    """Returns the project under "", and then each plugin that suits the platform by its label."""
    plugins = filter(Project.suits_platform, project.plugins())
    return {"": project} | {each.settings.target: each for each in plugins}


def _check_gpu_code(difference: Comparison, pyproject: str) -> Iterator[Objection]:
    lost = (each for each in difference.gpu_code if each.new_size is None)
    for path, changes in itertools.groupby(lost, lambda each: each.path):
        names = ", ".join(each.architecture for each in changes)
        yield Objection("gpu-removed", f"{path} has no GPU code for {names} any more.", pyproject)


def _check_size(change: Change, wheel: Path, pyproject: str) -> Iterator[Objection]:
    """Compares the wheel with the base's `max-size`, which the change may have raised.

    The head's own `max-size` needs no check here, because the build enforces it.
    """
    try:
        data = change.read_from_base(pyproject, document.MAX_BYTES) or b""
        max_size = table.parse(document.parse(data, pyproject), Path(pyproject)).max_size
    except BazelwheelError:
        return  # The base's pyproject.toml is broken, and this change may be the one that fixes it.
    if max_size is not None and (size := wheel.stat().st_size) > max_size:
        message = f"The wheel has {size:,} bytes, and the base's max-size is {max_size:,}."
        yield Objection("wheel-size", message, pyproject)


def _check_for_new_errors(old: Path | None, new: Path, checkout: Checkout) -> Iterator[Objection]:
    before = _errors_in(old) if old else {}
    after = _errors_in(new)
    for key in sorted(after.keys() - before.keys()):
        yield Objection("wheel-check", after[key], checkout.pyproject)


def _errors_in(wheel: Path) -> dict[tuple[str, str, str], str]:
    """Returns the message of each error that `bazelwheel check` finds in the wheel.

    The keys leave out numbers and versions, so that the same error has the same key in two builds.
    """
    errors = {}
    for each in checks.check(wheel, checks.Options()):
        if each.severity == "error":
            key = (each.code, stable_path(each.path), re.sub(r"\d[\w.+]*", "", each.cause))
            errors[key] = f"{each.code}: {each.for_file('').message}"
    return errors


def _check_minimum_system(old: Path, new: Path, pyproject: str) -> Iterator[Objection]:
    before, after = _minimum_system(old), _minimum_system(new)
    if before and after and before < after:
        name = after[0]
        old_version, new_version = (".".join(map(str, version)) for _, version in (before, after))
        message = f"The wheel needs {name} {new_version}, and the base's needs only {old_version}."
        yield Objection("wheel-glibc", message, pyproject)


def _minimum_system(wheel: Path) -> tuple[str, tuple[int, ...]] | None:
    """Returns the oldest `System.minimum` among the platform tags in the wheel's file name."""
    platform_tags = wheel.stem.rpartition("-")[2].split(".")
    systems = registry.systems(platform_tags)
    return min((system.minimum for system in systems if system.minimum), default=None)


def _raises_major_version(difference: Comparison) -> bool:
    old, new = Version(difference.old.version), Version(difference.new.version)
    return (new.epoch, new.major) > (old.epoch, old.major)


def _check_for_removals(
    change: Change, difference: Comparison, pyproject: str
) -> Iterator[Objection]:
    for name in difference.api.removed:
        path = _file_that_lost(change, name.rpartition(".")[2]) or pyproject
        yield Objection("api-removed", f"{name} is gone.", path)
    for binary, names in difference.symbols.items():
        removed = list(filter(_is_c_api, names.removed))
        # A grafted library is a private copy, so its symbols are not part of the wheel's API.
        if removed and not _is_grafted(binary):
            path = _file_that_lost(change, removed[0]) or pyproject
            yield Objection("symbol-removed", f"{binary} no longer exports {some(removed)}.", path)


def _is_c_api(symbol: str) -> bool:
    """Returns False for a mangled C++ name, and for the entry point of an extension module."""
    return not symbol.startswith(("_Z", *_PYTHON_ENTRY_POINTS))


def _is_grafted(path: str) -> bool:
    """Recognizes a grafted library by the "*" that `stable_path` puts in place of its hash."""
    return Path(path).stem.endswith("-*")


def _file_that_lost(change: Change, name: str) -> str | None:
    """Guesses where a name was defined, so that its finding can point there.

    Returns the first changed file that mentions the name less often, or a deleted file so named.
    """
    word = re.compile(rf"\b{re.escape(name)}\b")
    for file in change.files:
        old_count, new_count = (len(word.findall(text or "")) for text in change.texts(file))
        if old_count > new_count or (not file.new_path and Path(file.path).stem == name):
            return file.path
    return None
