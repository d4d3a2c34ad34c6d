"""Adds build_pip_package itself, with the files that pyproject.toml names as its `data`."""

import os
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import licenses, starlark
from bazelwheel.migrate.draft import GIT_TAGS, Plan, names_in
from bazelwheel.migrate.static.values import strings_in


def add(plan: Plan, chosen: str | None) -> str:
    """Gives the rule's label. `chosen` is the `target` that pyproject.toml has already, if any."""
    tree, data = plan.tree, starlark.sorted_labels(_data(plan))
    declared = tree.declared(tree.folder).targets
    if rules := [each for each in declared if each.kind == "build_pip_package"]:
        tree.discard_additions()
        plan.remarks.append("The BUILD file has a build_pip_package already, so none is printed.")
        return chosen or f":{rules[0].name}"
    _warn_about_new_package(plan)
    name = "pip_package" if any(each.name == "wheel" for each in declared) else "wheel"
    attributes = plan.rule | {"data": data, "pyproject": "pyproject.toml"}
    return ":" + tree.add(tree.folder, "build_pip_package", name, **attributes)


def _data(plan: Plan) -> list[str]:
    readme, names = plan.project.get("readme"), licenses.settle(plan)
    names += [readme] if isinstance(readme, str) else []
    for table in (readme, plan.project.get("license"), *plan.sources.values()):
        names += names_in(table) if isinstance(table, dict) else []
    paths = {name: plan.path_of(name) for name in names}
    # A published wheel may have replaced the value for which a copy was planned.
    plan.new_files = {file: data for file, data in plan.new_files.items() if file in paths.values()}
    labels = [_label(plan, name, path) for name, path in paths.items()]
    tags = [GIT_TAGS] if "tag" in plan.sources.get("version", {}) else []
    return [*filter(None, labels), *tags]


def _label(plan: Plan, name: str, path: Path | None) -> str | None:
    known = plan.inputs.get(name)
    if known and known.label:
        return known.label
    if path and os.path.isdir(path):
        cause = f"gives {name!r} as a file, which is a folder"
        remedy = "Give the path of a file there, or leave that setting out."
        raise BazelwheelError(plan.tree.folder / "pyproject.toml", cause, remedy)
    if path and path.is_relative_to(plan.tree.root if known else plan.tree.folder):
        return plan.tree.file_label(path)
    plan.left_out.append(
        f"{name}, which is outside the project. List it in the rule's `data`, and give only its"
        " base name in pyproject.toml."
    )
    return None


def _warn_about_new_package(plan: Plan) -> None:
    tree = plan.tree
    if tree.folder == tree.root or tree.build_path(tree.folder).is_file():
        return
    above = tree.package_of(tree.folder.parent / "any")
    prefix = f"{tree.folder.relative_to(above)}/"
    for target in tree.declared(above).targets:
        if any(text.startswith(prefix) for text in strings_in(list(target.attributes.values()))):
            plan.left_out.append(
                f"{tree.label(above, target.name, tree.folder)} has files in this folder, which"
                " will belong to the new BUILD file. Move that target there."
            )
