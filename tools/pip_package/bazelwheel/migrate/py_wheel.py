"""Migrates a py_wheel target of rules_python. The new rule goes into the same BUILD file."""

import re
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, project_fields, starlark
from bazelwheel.migrate.draft import LOOKS_LIKE_LICENSE, Draft, InputFile
from bazelwheel.migrate.static.build_file import DeclaredTarget
from bazelwheel.migrate.static.values import Branches, Select, Unknown, first_unknown, strings_in
from bazelwheel.settings.document import read_text

_DEFAULT_CONDITION = "//conditions:default"
_ARGUMENT_FOR_ATTRIBUTE = {
    "author": "author",
    "author_email": "author_email",
    "classifiers": "classifiers",
    "homepage": "url",
    "license": "license",
    "project_urls": "project_urls",
    "python_requires": "python_requires",
    "summary": "description",
}
_COPIED_ATTRIBUTES = ("data_files", "tags", "target_compatible_with", "testonly", "visibility")
_HANDLED_ATTRIBUTES = {
    *_ARGUMENT_FOR_ATTRIBUTE,
    *_COPIED_ATTRIBUTES,
    "console_scripts",
    "deps",
    "description_content_type",
}
_HANDLED_ATTRIBUTES |= {
    "description_file",
    "distribution",
    "entry_points",
    "extra_distinfo_files",
    "name",
}
_HANDLED_ATTRIBUTES |= {
    "extra_requires",
    "extra_requires_files",
    "requires",
    "requires_file",
    "version",
}
_HANDLED_ATTRIBUTES |= {
    "abi",
    "platform",
    "python_tag",
    "stamp",
    "strip_path_prefixes",
    "toolchains",
}
_STAMP = re.compile(r"\{(\w+)\}")


class _Attributes:
    """The attributes of a py_wheel target, in the forms that BUILD files and TOML need."""

    def __init__(self, draft: Draft, target: DeclaredTarget) -> None:
        self.draft, self.target = draft, target

    def __getitem__(self, name: str) -> Any:
        return self.target.attributes.get(name)

    def varies(self, name: str) -> bool:
        """Returns whether the attribute has a select(), or a part that only Bazel can compute."""
        return isinstance(self[name], Select) or bool(first_unknown(self[name]))

    def for_new_target(self, name: str) -> Any:
        """Returns the attribute for use in a new target, or None if it is unknown.

        Its source text is used where possible, which keeps variables and select() intact.
        """
        if name in self.target.attribute_texts:
            return starlark.Code(self.target.attribute_texts[name])
        if missing := first_unknown(self[name]):
            self.draft.left_out.append(f"`{name}`, which depends on {missing.origin}.")
            return None
        return self[name]

    def without_select(self, name: str) -> Any:
        """Returns the attribute for pyproject.toml, taking one branch of each select()."""
        if not isinstance(value := self[name], Select):
            return value
        chosen = [
            _choose_branch(part) if isinstance(part, Branches) else (None, part)
            for part in value.parts
        ]
        conditions = ", ".join(dict.fromkeys(str(each) for each, _ in chosen if each))
        self.draft.left_out.append(
            f"The select() in `{name}`. Only its branch for {conditions} was taken."
        )
        parts = [part for _, part in chosen]
        if missing := first_unknown(parts):
            return missing
        if isinstance(parts[0], dict):
            return {key: part[key] for part in parts for key in part}
        if isinstance(parts[0], list):
            return [item for part in parts for item in part]
        return "".join(filter(None, parts))


def targets(draft: Draft) -> list[DeclaredTarget]:
    """Returns the py_wheel targets in the project's BUILD file, including those inside macros."""
    declared = draft.tree.read_build_file(draft.tree.folder).targets
    return [
        each
        for each in declared
        if each.kind in ("py_wheel", "py_wheel_rule") and not each.is_macro
    ]


def carry(draft: Draft, target: DeclaredTarget) -> None:
    """Fills in the draft from a py_wheel target."""
    attributes = _Attributes(draft, target)
    values = {
        argument: attributes.without_select(name)
        for name, argument in _ARGUMENT_FOR_ATTRIBUTE.items()
    }
    values |= {"entry_points": _entry_points(attributes), **_carry_requirements(draft, attributes)}
    project_fields.carry(draft, values | {"name": _carry_name(draft, attributes)}, {})
    _carry_version(draft, attributes)
    _carry_readme(draft, attributes)
    _carry_licenses(draft, attributes)
    _carry_contents(draft, attributes)
    draft.rule |= {name: attributes.for_new_target(name) for name in _COPIED_ATTRIBUTES}
    _report_unhandled(draft, target)
    _carry_abi(draft, attributes)


def _report_unhandled(draft: Draft, target: DeclaredTarget) -> None:
    unhandled = target.attributes.keys() - _HANDLED_ATTRIBUTES
    for name in unhandled:
        if isinstance(name, Unknown):
            draft.left_out.append(f"The attributes that come from {name.origin}.")
    names = sorted(name for name in unhandled if isinstance(name, str) and target.attributes[name])
    if names:
        listed = ", ".join(f"`{name}`" for name in names)
        draft.left_out.append(f"{listed}: build_pip_package has no equivalent.")


def _choose_branch(branches: Branches) -> tuple[Any, Any]:
    """Returns the condition and value of the branch for Linux, the default, or the first."""
    conditions = list(branches.by_condition)
    for_linux = [each for each in conditions if "linux" in str(each)]
    fallback = [_DEFAULT_CONDITION] if _DEFAULT_CONDITION in conditions else conditions
    condition = (for_linux or fallback)[0]
    return condition, branches.by_condition[condition]


def _carry_abi(draft: Draft, attributes: _Attributes) -> None:
    abi, python = attributes["abi"], attributes["python_tag"]
    if abi == "abi3" and isinstance(python, str) and re.fullmatch(r"cp3\d+", python):
        draft.rule["abi"] = f"{python}-abi3"
    elif abi not in (None, "none") or attributes["platform"] not in (None, "any"):
        draft.remarks.append(
            "The rule derives the wheel's tags from its binaries. If your extension modules use"
            ' only the stable ABI, name the oldest Python in the rule, as in abi = "cp310-abi3".'
        )


def _carry_name(draft: Draft, attributes: _Attributes) -> Any:
    """Returns the name for [project]. A name with a select() also goes into the rule."""
    name = attributes["distribution"]
    if isinstance(name, Select):
        draft.rule["distribution"] = attributes.for_new_target("distribution")
        parts = [
            _choose_branch(each)[1] if isinstance(each, Branches) else each for each in name.parts
        ]
        return first_unknown(parts) or "".join(parts)
    if isinstance(name, str) and _STAMP.search(name):
        draft.left_out.append(
            f'The stamp variable in the name "{name}". To vary the name, give the rule a'
            " `distribution` with a select()."
        )
        return _STAMP.sub("", name).strip("-_.")
    return name


def _entry_points(attributes: _Attributes) -> Any:
    groups, scripts = (
        attributes.without_select(name) or {} for name in ("entry_points", "console_scripts")
    )
    if missing := first_unknown([groups, scripts]):
        return missing
    script_lines = [f"{name} = {reference}" for name, reference in scripts.items()]
    joined = groups | {"console_scripts": [*groups.get("console_scripts", ()), *script_lines]}
    return {group: entries for group, entries in joined.items() if entries}


def _carry_requirements(draft: Draft, attributes: _Attributes) -> dict[str, Any]:
    """Returns the requirements to write into [project], as arguments of setup().

    Requirements that vary become attributes of the rule, and those in files stay in their files.
    """
    values = {}
    for name, argument, field in (
        ("requires", "install_requires", "dependencies"),
        ("extra_requires", "extras_require", "optional-dependencies"),
    ):
        if attributes.varies(name) and (copied := attributes.for_new_target(name)):
            draft.clear_field(field)
            draft.rule[name] = copied
        else:
            values[argument] = attributes[name]
    if label := attributes.without_select("requires_file"):
        values["install_requires"] = _carry_requirement_files(
            draft, "dependencies", {label: ""}
        ).get("")
    if labels := attributes.without_select("extra_requires_files"):
        values["extras_require"] = _carry_requirement_files(draft, "optional-dependencies", labels)
    return values


def _carry_requirement_files(draft: Draft, field: str, extra_by_label: Any) -> dict[str, list[str]]:
    """Makes the files the source of `field`, or else returns their requirements by extra.

    The requirements are returned, to be copied, if the files have pip options in them.
    """
    if missing := first_unknown(extra_by_label):
        draft.mark_unresolved(field, f"it depends on {missing.origin}")
        return {}
    names = {extra: _add_label_input(draft, label) for label, extra in extra_by_label.items()}
    paths = {extra: path for extra in names if (path := draft.path_of(names[extra]))}
    listed = {extra: project_fields.as_lines(read_text(path)) for extra, path in paths.items()}
    has_options = any(line.startswith("-") for lines in listed.values() for line in lines)
    if has_options and paths.keys() == names.keys():
        draft.remarks.append(
            f"{field} is a copy of {', '.join(names.values())}, because bazelwheel does not"
            " accept pip options, such as --index-url, in a requirements file."
        )
        return {extra: [line for line in listed[extra] if line[0] != "-"] for extra in listed}
    if generated := [names[extra] for extra in names if extra not in paths]:
        draft.remarks.append(
            f"Keep pip options, such as --index-url, out of {', '.join(generated)}. py_wheel skips"
            " such lines, but the rule rejects them."
        )
    sources = {extra: {"file": name} for extra, name in names.items()}
    draft.set_source(field, sources.get("", sources))
    return {}


def _add_label_input(draft: Draft, label: str) -> str:
    """Registers the file behind a label, and returns the name that pyproject.toml uses for it."""
    tree = draft.tree
    package, name = tree.parse_label(label, tree.folder) or (None, re.split("[:/]", label)[-1])
    if package and (package / name).is_file():
        return draft.add_input(package / name, label)
    # The label is not a source file, so look for the file that its target provides.
    for target in tree.read_build_file(package).targets if package else ():
        files = [target.attributes.get(key) for key in ("out", "outs", "srcs")]
        if target.name == name and (named := strings_in(files)):
            name = named[0].rpartition(":")[2]
            break
    is_inside = package and package.is_relative_to(tree.folder)
    if package and is_inside:
        name = folders.relative(package / name, tree.folder)
    else:
        name = Path(name).name
    draft.inputs[name] = InputFile(None, label)
    return name


def _carry_version(draft: Draft, attributes: _Attributes) -> None:
    version = attributes["version"]
    keys = [key for text in strings_in(version) for key in _STAMP.findall(text)]
    if keys:
        _carry_stamp(draft, version, keys[0])
    elif (
        isinstance(version, Select)
        or "version" in attributes.target.attribute_texts
        or "$(" in str(version)
    ):
        _write_version_file(draft, attributes)
    elif isinstance(version, Unknown):
        draft.mark_unresolved("version", f"it depends on {version.origin}")
    else:
        draft.set_field("version", version)
        if attributes.target.is_within_macro:
            draft.remarks.append("The version is a copy of what the macro passes to py_wheel.")


def _carry_stamp(draft: Draft, version: Any, key: str) -> None:
    if version == f"{{{key}}}" and (key.startswith("STABLE_") or key == "BUILD_EMBED_LABEL"):
        draft.set_source("version", {"stamp": key})
        flag = "--workspace_status_command=PROGRAM" if key[0] == "S" else "--embed_label=VERSION"
        draft.remarks.append(f"Every build needs {flag}, in .bazelrc or after `--`.")
    else:
        draft.set_source("version", {"stamp": "STABLE_VERSION"})
        draft.left_out.append(
            f"The pattern of the version, {' or '.join(strings_in(version))}. Have"
            " --workspace_status_command print the whole version as STABLE_VERSION."
        )


def _write_version_file(draft: Draft, attributes: _Attributes) -> None:
    """Adds a genrule that writes the version to a file, and makes that the version's source.

    The genrule can use the same constant, select() or Make variable as py_wheel did.
    """
    version, written = attributes["version"], attributes.target.attribute_texts.get("version")
    if not written and (missing := first_unknown(version)):
        draft.mark_unresolved("version", f"it depends on {missing.origin}")
        return
    command: str | starlark.Code
    if isinstance(version, str) and not written:
        command = f"echo '{version}' > $@"
    else:
        operand = written or starlark.expression(version)
        if written and not re.fullmatch(r"[\w.]+|select\(.*\)", written, re.DOTALL):
            operand = f"({written})"
        command = starlark.Code(f'"echo \'" + {operand} + "\' > $@"')
    file = "wheel_version.txt"
    name = draft.tree.add_target(
        draft.tree.folder,
        "genrule",
        "wheel_version",
        outs=[file],
        cmd=command,
        toolchains=attributes.for_new_target("toolchains"),
    )
    draft.inputs[file] = InputFile(None, f":{name}")
    draft.set_source("version", {"file": file})


def _carry_readme(draft: Draft, attributes: _Attributes) -> None:
    label, kind = map(attributes.without_select, ("description_file", "description_content_type"))
    if missing := first_unknown([label, kind]):
        draft.mark_unresolved("readme", f"it depends on {missing.origin}")
    elif label:
        name = _add_label_input(draft, label)
        project_fields.use_readme(
            draft, [name], kind or (None if name.endswith((".md", ".rst")) else "text/plain")
        )


def _carry_licenses(draft: Draft, attributes: _Attributes) -> None:
    files = attributes.without_select("extra_distinfo_files") or {}
    if missing := first_unknown(files):
        draft.left_out.append(f"`extra_distinfo_files`, which depends on {missing.origin}.")
        return
    labels = [label for label in files if LOOKS_LIKE_LICENSE.search(files[label])]
    draft.license_files = [_add_label_input(draft, label) for label in labels] or None
    if others := [files[label] for label in files if label not in labels]:
        draft.left_out.append(
            f"{', '.join(others)} in `extra_distinfo_files`: only licence files can be added to"
            " the dist-info folder."
        )


def _carry_contents(draft: Draft, attributes: _Attributes) -> None:
    """Sets the rule's `deps` so that each file keeps its path in the wheel.

    py_wheel's paths start at the workspace's root, while the rule's start at pyproject.toml.
    """
    tree, deps = draft.tree, attributes.for_new_target("deps")
    roots = _import_roots(draft, attributes.without_select("strip_path_prefixes") or []) or [
        tree.root
    ]
    if not deps:
        return
    if all(root.is_relative_to(tree.folder) for root in roots):
        prefixes = ["/".join(root.relative_to(tree.folder).parts) for root in roots]
        draft.rule |= {"deps": deps, "strip_prefix": prefixes if len(prefixes) > 1 else prefixes[0]}
    else:
        # `strip_prefix` cannot reach outside the project's folder, but `imports` can. So wrap the
        # files in a library that has the roots as `imports`. The deepest matching root wins.
        common = {name: attributes.for_new_target(name) for name in ("tags", "testonly")}
        group = tree.add_target(tree.folder, "filegroup", "wheel_files", srcs=deps, **common)
        imports = list(dict.fromkeys(folders.relative(r, tree.folder) for r in [*roots, tree.root]))
        name = tree.add_target(
            tree.folder, "py_library", "wheel_roots", data=[f":{group}"], imports=imports, **common
        )
        draft.rule["deps"] = [f":{name}"]
        draft.remarks.append(f"`imports` of :{name} says where the paths in the wheel start.")
    draft.remarks.append(
        "py_wheel shipped only the direct outputs of its `deps`. The rule also follows their `deps`"
        " and `data`, and obeys their `imports`. If `bazelwheel diff` shows files as added or"
        " moved, correct that with the rule's `exclude` and `files`."
    )


def _import_roots(draft: Draft, prefixes: Any) -> list[Path]:
    """Returns the folders that `strip_path_prefixes` makes the top level of the wheel."""
    if missing := first_unknown(prefixes):
        draft.left_out.append(f"`strip_path_prefixes`, which depends on {missing.origin}.")
        return []
    roots: list[Path] = []
    for prefix in prefixes:
        # py_wheel strips the first prefix that matches, so one inside an earlier one is unused.
        root = folders.normalize(draft.tree.root / prefix.strip("/"))
        if not any(root.is_relative_to(earlier) for earlier in roots):
            roots.append(root)
    return roots
