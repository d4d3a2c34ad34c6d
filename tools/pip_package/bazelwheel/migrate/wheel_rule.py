"""Adds the build_pip_package target, with the files that pyproject.toml names as its `data`."""

import os
from pathlib import Path

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import starlark
from bazelwheel.migrate.draft import GIT_TAGS, Draft, source_files
from bazelwheel.migrate.static.values import strings_in
from bazelwheel.wheel.paths import USUAL_LICENSE


def add(draft: Draft, configured_target: str | None) -> str:
    """Adds the target to the project's BUILD file unless that has one, and returns its label.

    `configured_target` is the `target` setting of an existing pyproject.toml, if there is one.
    """
    tree, data = draft.tree, starlark.sorted_labels(_data_labels(draft))
    declared = tree.read_build_file(tree.folder).targets
    if rules := [each for each in declared if each.kind == "build_pip_package"]:
        tree.discard_additions()
        draft.remarks.append("The BUILD file has a build_pip_package already, so none is printed.")
        return configured_target or f":{rules[0].name}"
    _warn_about_new_package(draft)
    name = "pip_package" if any(each.name == "wheel" for each in declared) else "wheel"
    attributes = draft.rule | {"data": data, "pyproject": "pyproject.toml"}
    return ":" + tree.add_target(tree.folder, "build_pip_package", name, **attributes)


def _data_labels(draft: Draft) -> list[str]:
    """Returns the labels of everything that a build needs to resolve pyproject.toml."""
    readme, names = draft.project.get("readme"), _settle_license_files(draft)
    names += [readme] if isinstance(readme, str) else []
    for table in (readme, draft.project.get("license"), *draft.sources.values()):
        names += source_files(table) if isinstance(table, dict) else []
    paths = {name: draft.path_of(name) for name in names}
    # Drop a planned copy that nothing names, as when a published wheel has replaced the readme.
    draft.new_files = {
        file: data for file, data in draft.new_files.items() if file in paths.values()
    }
    labels = [_input_label(draft, name, path) for name, path in paths.items()]
    tags = [GIT_TAGS] if "tag" in draft.sources.get("version", {}) else []
    return [*filter(None, labels), *tags]


def _input_label(draft: Draft, name: str, path: Path | None) -> str | None:
    known = draft.inputs.get(name)
    if known and known.label:
        return known.label
    if path and os.path.isdir(path):
        cause = f"gives {name!r} as a file, which is a folder"
        remedy = "Give the path of a file there, or leave that setting out."
        raise BazelwheelError(draft.tree.folder / "pyproject.toml", cause, remedy)
    if path and path.is_relative_to(draft.tree.root if known else draft.tree.folder):
        return draft.tree.file_label(path)
    draft.left_out.append(
        f"{name}, which is outside the project. List it in the rule's `data`, and give only its"
        " base name in pyproject.toml."
    )
    return None


def _warn_about_new_package(draft: Draft) -> None:
    """Reports targets of the parent package that a new BUILD file would cut off from sources."""
    tree = draft.tree
    if tree.folder == tree.root or tree.build_file_path(tree.folder).is_file():
        return
    above = tree.package_of(tree.folder.parent / "any")
    prefix = f"{tree.folder.relative_to(above)}/"
    for target in tree.read_build_file(above).targets:
        if any(text.startswith(prefix) for text in strings_in(list(target.attributes.values()))):
            draft.left_out.append(
                f"{tree.label(above, target.name, tree.folder)} has files in this folder. The"
                " new BUILD file will put them out of its reach, so move that target there."
            )


def _settle_license_files(draft: Draft) -> list[str]:
    """Sets `license-files` if necessary, and returns the licence files to list in `data`.

    Without `license-files`, the rule ships the files beside pyproject.toml that have a usual name
    such as LICENSE. So the field is needed only if the old wheel had a different set of files.
    """
    patterns = _license_patterns(draft)
    listed = None if patterns is None else draft.add_matching_inputs(patterns)
    wanted = draft.license_files
    if wanted is None or (listed is not None and set(listed) == set(wanted)):
        return listed or []
    usual = {name for name in draft.add_matching_inputs(["*"]) if USUAL_LICENSE.fullmatch(name)}
    unusual = [name for name in wanted if not USUAL_LICENSE.fullmatch(name)]
    unwanted = sorted(usual - set(wanted))
    if listed is not None or unusual or unwanted:
        if not _has_license_table(draft) or (unusual and _convert_to_spdx(draft)):
            draft.project["license-files"] = sorted(wanted)
            return wanted
        _report_license_files(draft, unusual, unwanted)
    beside_pyproject = {name for name in wanted if draft.path_of(name) == draft.tree.folder / name}
    return [name for name in wanted if name not in {*beside_pyproject, *unusual}]


def _license_patterns(draft: Draft) -> list[str] | None:
    patterns: list[str] | None = draft.project.get("license-files")
    is_valid = isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)
    if patterns is not None and not is_valid:
        cause = f"project.license-files is {patterns!r}"
        remedy = 'Write a list of patterns, such as ["LICENSE*"].'
        raise BazelwheelError(draft.tree.folder / "pyproject.toml", cause, remedy)
    return patterns


def _has_license_table(draft: Draft) -> bool:
    """Returns whether `license` is a table, beside which PEP 639 forbids `license-files`."""
    return isinstance(draft.project.get("license"), dict)


def _convert_to_spdx(draft: Draft) -> bool:
    """Turns the text of `license` into an SPDX expression, and returns whether that worked."""
    try:
        expression = canonicalize_license_expression(draft.project["license"].get("text", ""))
    except InvalidLicenseExpression:
        return False
    classifiers = draft.project.get("classifiers", [])
    draft.set_field("license", str(expression))
    if "classifiers" in draft.project:
        draft.set_field(
            "classifiers", [each for each in classifiers if not each.startswith("License ::")]
        )
    draft.remarks.append(
        "`license-files` needs `license` to be an SPDX expression, so it was converted to one. Any"
        ' "License ::" classifier was removed, because PEP 639 forbids having both.'
    )
    return True


def _report_license_files(draft: Draft, missing: list[str], added: list[str]) -> None:
    remedy = 'Write `license` as an SPDX expression, such as "MIT", and then set `license-files`.'
    if missing:
        draft.left_out.append(f"The licence files {', '.join(missing)}. {remedy}")
    if added:
        draft.remarks.append(
            f"The wheel will also hold {', '.join(added)}. To prevent that: {remedy}"
        )
