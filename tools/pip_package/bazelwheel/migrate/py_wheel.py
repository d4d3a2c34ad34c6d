"""Carries over a py_wheel of rules_python. The new rule goes into the same BUILD file."""

import re
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, licenses, project_fields, starlark
from bazelwheel.migrate.draft import Input, Plan
from bazelwheel.migrate.static.build_file import Target
from bazelwheel.migrate.static.values import Branches, Select, Unknown, first_unknown, strings_in
from bazelwheel.settings.document import read_text

_DEFAULT = "//conditions:default"
_ARGUMENT_FOR = {
    "author": "author",
    "author_email": "author_email",
    "classifiers": "classifiers",
    "homepage": "url",
    "license": "license",
    "project_urls": "project_urls",
    "python_requires": "python_requires",
    "summary": "description",
}
_COPIED = ("data_files", "tags", "target_compatible_with", "testonly", "visibility")
_HANDLED = {*_ARGUMENT_FOR, *_COPIED, "console_scripts", "deps", "description_content_type"}
_HANDLED |= {"description_file", "distribution", "entry_points", "extra_distinfo_files", "name"}
_HANDLED |= {"extra_requires", "extra_requires_files", "requires", "requires_file", "version"}
_HANDLED |= {"abi", "platform", "python_tag", "stamp", "strip_path_prefixes", "toolchains"}
_STAMP = re.compile(r"\{(\w+)\}")


def targets(plan: Plan) -> list[Target]:
    declared = plan.tree.declared(plan.tree.folder).targets
    return [
        each
        for each in declared
        if each.kind in ("py_wheel", "py_wheel_rule") and not each.is_macro
    ]


class _Attributes:
    def __init__(self, plan: Plan, target: Target) -> None:
        self.plan, self.target = plan, target

    def __getitem__(self, name: str) -> Any:
        return self.target.attributes.get(name)

    def varies(self, name: str) -> bool:
        return isinstance(self[name], Select) or bool(first_unknown(self[name]))

    def copy(self, name: str) -> Any:
        """The attribute for a new target. Its own text keeps variables and select() intact."""
        if name in self.target.written:
            return starlark.Code(self.target.written[name])
        if missing := first_unknown(self[name]):
            self.plan.left_out.append(f"`{name}`, which depends on {missing.origin}.")
            return None
        return self[name]

    def fixed(self, name: str) -> Any:
        """The attribute for pyproject.toml, which has no select()."""
        if not isinstance(value := self[name], Select):
            return value
        chosen = [
            _branch(part) if isinstance(part, Branches) else (None, part) for part in value.parts
        ]
        conditions = ", ".join(dict.fromkeys(str(each) for each, _ in chosen if each))
        self.plan.left_out.append(f"The select() in `{name}`. Only {conditions} was taken.")
        parts = [part for _, part in chosen]
        if missing := first_unknown(parts):
            return missing
        if isinstance(parts[0], dict):
            return {key: part[key] for part in parts for key in part}
        if isinstance(parts[0], list):
            return [item for part in parts for item in part]
        return "".join(filter(None, parts))


def _branch(branches: Branches) -> tuple[Any, Any]:
    conditions = list(branches.by_condition)
    for_linux = [each for each in conditions if "linux" in str(each)]
    condition = [*for_linux, *([_DEFAULT] if _DEFAULT in conditions else conditions)][0]
    return condition, branches.by_condition[condition]


def carry(plan: Plan, target: Target) -> None:
    attributes = _Attributes(plan, target)
    values = {argument: attributes.fixed(name) for name, argument in _ARGUMENT_FOR.items()}
    values |= {"entry_points": _entry_points(attributes), **_requirements(plan, attributes)}
    project_fields.carry(plan, values | {"name": _name(plan, attributes)}, {})
    _carry_version(plan, attributes)
    _carry_readme(plan, attributes)
    _carry_licenses(plan, attributes)
    _carry_contents(plan, attributes)
    plan.rule |= {name: attributes.copy(name) for name in _COPIED}
    for name in target.attributes.keys() - _HANDLED:
        if isinstance(name, Unknown):
            plan.left_out.append(f"The attributes that come from {name.origin}.")
    if others := sorted(
        n for n in target.attributes.keys() - _HANDLED if isinstance(n, str) and attributes[n]
    ):
        plan.left_out.append(f"{', '.join(f'`{n}`' for n in others)}: the rule has nothing alike.")
    _carry_abi(plan, attributes)


def _carry_abi(plan: Plan, attributes: _Attributes) -> None:
    abi, python = attributes["abi"], attributes["python_tag"]
    if abi == "abi3" and isinstance(python, str) and re.fullmatch(r"cp3\d+", python):
        plan.rule["abi"] = f"{python}-abi3"
    elif abi not in (None, "none") or attributes["platform"] not in (None, "any"):
        plan.remarks.append(
            "The tags now come from the binaries. If your extension modules keep to the stable"
            ' ABI, give the rule the oldest Python, as in abi = "cp310-abi3".'
        )


def _name(plan: Plan, attributes: _Attributes) -> Any:
    name = attributes["distribution"]
    if isinstance(name, Select):
        plan.rule["distribution"] = attributes.copy("distribution")
        parts = [_branch(each)[1] if isinstance(each, Branches) else each for each in name.parts]
        return first_unknown(parts) or "".join(parts)
    if isinstance(name, str) and _STAMP.search(name):
        plan.left_out.append(
            f'The stamp in the name "{name}". The rule\'s `distribution` takes a select().'
        )
        return _STAMP.sub("", name).strip("-_.")
    return name


def _entry_points(attributes: _Attributes) -> Any:
    groups, scripts = (attributes.fixed(name) or {} for name in ("entry_points", "console_scripts"))
    if missing := first_unknown([groups, scripts]):
        return missing
    older = [f"{name} = {reference}" for name, reference in scripts.items()]
    joined = groups | {"console_scripts": [*groups.get("console_scripts", ()), *older]}
    return {group: entries for group, entries in joined.items() if entries}


def _requirements(plan: Plan, attributes: _Attributes) -> dict[str, Any]:
    """Gives the ones to write out. The others stay attributes, or stay in their files."""
    values = {}
    for name, argument, field in (
        ("requires", "install_requires", "dependencies"),
        ("extra_requires", "extras_require", "optional-dependencies"),
    ):
        if attributes.varies(name) and (copied := attributes.copy(name)):
            plan.forget(field)
            plan.rule[name] = copied
        else:
            values[argument] = attributes[name]
    if label := attributes.fixed("requires_file"):
        values["install_requires"] = _from_files(plan, "dependencies", {label: ""}).get("")
    if labels := attributes.fixed("extra_requires_files"):
        values["extras_require"] = _from_files(plan, "optional-dependencies", labels)
    return values


def _from_files(plan: Plan, field: str, extra_by_label: Any) -> dict[str, list[str]]:
    if missing := first_unknown(extra_by_label):
        plan.leave_open(field, f"it depends on {missing.origin}")
        return {}
    names = {extra: _input(plan, label) for label, extra in extra_by_label.items()}
    paths = {extra: path for extra in names if (path := plan.path_of(names[extra]))}
    listed = {extra: project_fields.lines(read_text(path)) for extra, path in paths.items()}
    has_options = any(line.startswith("-") for lines in listed.values() for line in lines)
    if has_options and paths.keys() == names.keys():
        plan.remarks.append(
            f"{field} is a copy of {', '.join(names.values())}, since bazelwheel takes no options"
            " of pip in a requirements file."
        )
        return {extra: [line for line in listed[extra] if line[0] != "-"] for extra in listed}
    if generated := [names[extra] for extra in names if extra not in paths]:
        plan.remarks.append(
            f"py_wheel skips lines such as --index-url in {', '.join(generated)}, and the rule"
            " refuses them."
        )
    sources = {extra: {"file": name} for extra, name in names.items()}
    plan.read_from(field, sources.get("", sources))
    return {}


def _input(plan: Plan, label: str) -> str:
    """The name that pyproject.toml has for the file behind a label."""
    tree = plan.tree
    package, name = tree.parse(label, tree.folder) or (None, re.split("[:/]", label)[-1])
    if package and (package / name).is_file():
        return plan.name_for(package / name, label)
    for target in tree.declared(package).targets if package else ():
        files = [target.attributes.get(key) for key in ("out", "outs", "srcs")]
        if target.name == name and (named := strings_in(files)):
            name = named[0].rpartition(":")[2]
            break
    is_inside = package and package.is_relative_to(tree.folder)
    name = (
        folders.relative(package / name, tree.folder) if package and is_inside else Path(name).name
    )
    plan.inputs[name] = Input(None, label)
    return name


def _carry_version(plan: Plan, attributes: _Attributes) -> None:
    version = attributes["version"]
    keys = [key for text in strings_in(version) for key in _STAMP.findall(text)]
    if keys:
        _carry_stamp(plan, version, keys[0])
    elif (
        isinstance(version, Select)
        or "version" in attributes.target.written
        or "$(" in str(version)
    ):
        _write_version_file(plan, attributes)
    elif isinstance(version, Unknown):
        plan.leave_open("version", f"it depends on {version.origin}")
    else:
        plan.put("version", version)
        if attributes.target.is_within_macro:
            plan.remarks.append("The version is a copy of what the macro gives to py_wheel today.")


def _carry_stamp(plan: Plan, version: Any, key: str) -> None:
    if version == f"{{{key}}}" and (key.startswith("STABLE_") or key == "BUILD_EMBED_LABEL"):
        plan.read_from("version", {"stamp": key})
        flag = "--workspace_status_command=PROGRAM" if key[0] == "S" else "--embed_label=VERSION"
        plan.remarks.append(f"Every build now needs {flag}, in .bazelrc or after `--`.")
    else:
        plan.read_from("version", {"stamp": "STABLE_VERSION"})
        plan.left_out.append(
            f"The pattern of the version, {' or '.join(strings_in(version))}. Have"
            " --workspace_status_command print the whole version as STABLE_VERSION."
        )


def _write_version_file(plan: Plan, attributes: _Attributes) -> None:
    """A genrule can use the same constant, select() or Make variable as py_wheel did."""
    version, written = attributes["version"], attributes.target.written.get("version")
    if not written and (missing := first_unknown(version)):
        plan.leave_open("version", f"it depends on {missing.origin}")
        return
    text = written or starlark.expression(version)
    is_simple = not written or re.fullmatch(r"[\w.]+|select\(.*\)", text, re.DOTALL)
    command = f'"echo \'" + {text if is_simple else f"({text})"} + "\' > $@"'
    file = "wheel_version.txt"
    name = plan.tree.add(
        plan.tree.folder,
        "genrule",
        "wheel_version",
        outs=[file],
        cmd=f"echo '{version}' > $@"
        if isinstance(version, str) and not written
        else starlark.Code(command),
        toolchains=attributes.copy("toolchains"),
    )
    plan.inputs[file] = Input(None, f":{name}")
    plan.read_from("version", {"file": file})


def _carry_readme(plan: Plan, attributes: _Attributes) -> None:
    label, kind = map(attributes.fixed, ("description_file", "description_content_type"))
    if missing := first_unknown([label, kind]):
        plan.leave_open("readme", f"it depends on {missing.origin}")
    elif label:
        name = _input(plan, label)
        project_fields.use_readme(
            plan, [name], kind or (None if name.endswith((".md", ".rst")) else "text/plain")
        )


def _carry_licenses(plan: Plan, attributes: _Attributes) -> None:
    files = attributes.fixed("extra_distinfo_files") or {}
    if missing := first_unknown(files):
        plan.left_out.append(f"`extra_distinfo_files`, which depends on {missing.origin}.")
        return
    labels = [label for label in files if licenses.LOOKS_LIKE_LICENSE.search(files[label])]
    plan.license_files = [_input(plan, label) for label in labels] or None
    if others := [files[label] for label in files if label not in labels]:
        plan.left_out.append(
            f"{', '.join(others)} in `extra_distinfo_files`: only licence files can be added to"
            " the dist-info folder."
        )


def _carry_contents(plan: Plan, attributes: _Attributes) -> None:
    """py_wheel starts each path at the workspace's root, and the rule at pyproject.toml."""
    tree, deps = plan.tree, attributes.copy("deps")
    roots = _import_roots(plan, attributes.fixed("strip_path_prefixes") or []) or [tree.root]
    if not deps:
        return
    if all(root.is_relative_to(tree.folder) for root in roots):
        prefixes = ["/".join(root.relative_to(tree.folder).parts) for root in roots]
        plan.rule |= {"deps": deps, "strip_prefix": prefixes if prefixes[1:] else prefixes[0]}
    else:
        # A library gives its `imports` to the files of a filegroup, and the deepest root wins.
        common = {name: attributes.copy(name) for name in ("tags", "testonly")}
        group = tree.add(tree.folder, "filegroup", "wheel_files", srcs=deps, **common)
        imports = list(dict.fromkeys(folders.relative(r, tree.folder) for r in [*roots, tree.root]))
        name = tree.add(
            tree.folder, "py_library", "wheel_roots", data=[f":{group}"], imports=imports, **common
        )
        plan.rule["deps"] = [f":{name}"]
        plan.remarks.append(f"`imports` of :{name} says where the paths in the wheel start.")
    plan.remarks.append(
        "py_wheel took only the files that its `deps` give themselves. The rule also follows their"
        " `deps` and `data`, and obeys their `imports`. Use its `exclude` and `files` for whatever"
        " `diff` then shows as added or moved."
    )


def _import_roots(plan: Plan, prefixes: Any) -> list[Path]:
    if missing := first_unknown(prefixes):
        plan.left_out.append(f"`strip_path_prefixes`, which depends on {missing.origin}.")
        return []
    roots: list[Path] = []
    for prefix in prefixes:
        # py_wheel strips the first prefix that matches, so one below an earlier one does nothing.
        root = folders.normal(plan.tree.root / prefix.strip("/"))
        if not any(root.is_relative_to(earlier) for earlier in roots):
            roots.append(root)
    return roots
