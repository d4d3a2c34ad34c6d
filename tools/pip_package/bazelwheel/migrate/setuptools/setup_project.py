"""Migrates a setuptools project, from its metadata to its extension modules.

The project usually goes on building with setuptools too, so this module also keeps the new
pyproject.toml from changing that build, and explains where it cannot.
"""

import itertools
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from bazelwheel.migrate import folders, project_fields, starlark
from bazelwheel.migrate.draft import GIT_TAGS, Draft
from bazelwheel.migrate.setuptools import contents, extensions, versions
from bazelwheel.migrate.setuptools.configuration import Configuration, read_configuration
from bazelwheel.migrate.setuptools.targets import TargetPlanner
from bazelwheel.migrate.static.values import Unknown, first_unknown, strings_in

_CARRIED_ARGUMENTS = set(itertools.chain(*project_fields.SETUP_ARGUMENTS.values()))
_CARRIED_ARGUMENTS |= {"data_files", "exclude_package_data", "ext_modules", "ext_package"}
_CARRIED_ARGUMENTS |= {"headers", "include_package_data", "license_file", "license_files"}
_CARRIED_ARGUMENTS |= {"package_data", "package_dir", "packages", "py_modules", "scripts"}
_CARRIED_ARGUMENTS |= {"use_scm_version", "version"}
# These say how setuptools itself is to run, and leave no trace in a wheel.
_ARGUMENTS_WITHOUT_EFFECT = {
    "command_options",
    "options",
    "setup_requires",
    "test_suite",
    "tests_require",
    "zip_safe",
}
# These build requirements are not reported, because bazelwheel does their work.
_REPLACED_TOOLS = {
    "bazelwheel",
    "cython",
    "pip",
    "setuptools",
    "setuptools-scm",
    "versioneer",
    "wheel",
}
_COMMANDS_WITHOUT_EFFECT = {"clean", "develop", "sdist", "test", "upload"}


def carry(draft: Draft, document: Mapping[str, Any]) -> None:
    """Fills in the draft from the setuptools project. `document` is its parsed pyproject.toml."""
    configuration = read_configuration(draft, document)
    arguments, table = configuration.arguments, document.get("project")
    # If there is a [project], setuptools supplies only the fields that it lists as dynamic.
    dynamic_fields = (
        [*table.get("dynamic", ())] if table else ["version", *project_fields.SETUP_ARGUMENTS]
    )
    _carry_metadata(
        draft,
        configuration,
        [field for field in dynamic_fields if field in project_fields.SETUP_ARGUMENTS],
    )
    if table and "readme" in dynamic_fields and (readme := draft.project.get("readme")):
        # The readme is dynamic already. Keeping it dynamic spares the user an edit.
        draft.set_source("readme", {"file": readme} if isinstance(readme, str) else readme)
    module = versions.carry(draft, configuration, document) if "version" in dynamic_fields else None
    _carry_contents(draft, configuration, document, module)
    _carry_data_files(draft, arguments)
    _report_unhandled(draft, configuration)
    _report_build_requirements(draft, arguments, document)
    if not table and not configuration.hidden_arguments:
        _keep_old_defaults(draft, arguments)


def _carry_metadata(draft: Draft, configuration: Configuration, dynamic_fields: list[str]) -> None:
    arguments = dict(configuration.arguments)
    if configuration.hidden_arguments:
        absent = (
            names[0]
            for names in project_fields.SETUP_ARGUMENTS.values()
            if not arguments.keys() & names
        )
        arguments |= dict.fromkeys(absent, configuration.hidden_arguments)
    if isinstance(text := arguments.get("classifiers"), str) and "\n" in text:
        arguments["classifiers"] = text.splitlines()
    project_fields.carry(draft, arguments, configuration.texts, dynamic_fields)
    patterns = [arguments[key] for key in ("license_file", "license_files") if key in arguments]
    if missing := first_unknown(patterns):
        draft.left_out.append(f"`license_files`, which depends on {missing.origin}.")
    elif patterns and "license-files" not in draft.project:
        draft.license_files = draft.add_matching_inputs(strings_in(patterns))


def _carry_contents(
    draft: Draft,
    configuration: Configuration,
    document: Mapping[str, Any],
    module: versions.VersionModule | None,
) -> None:
    arguments, folder, has_project_table = (
        configuration.arguments,
        draft.tree.folder,
        "project" in document,
    )
    auto_discovers = not contents.lists_packages(arguments) and (
        has_project_table or "ext_modules" not in arguments
    )
    layout = contents.find_layout(draft, arguments, auto_discovers)
    listed = list(extensions.from_arguments(draft, layout, arguments))
    in_sdist: set[Path] = set()
    if arguments.get("include_package_data", has_project_table):
        sources = [
            file
            for each in listed
            for key in ("depends", "sources")
            for file in each.paths(key, folder)
        ]
        uses_scm = versions.scm_options(configuration, document) is not None
        in_sdist = contents.sdist_files(folder, sources, uses_scm)
    files = contents.shipped_files(draft, layout, arguments, in_sdist)
    if module:
        files.pop(module.file, None)
        _add_version_module(draft, layout, module)
    targets = TargetPlanner(draft, layout)
    targets.add_files(files)
    targets.add_extensions(listed, configuration.limited_api)
    targets.finish()


def _add_version_module(
    draft: Draft, layout: contents.Layout, module: versions.VersionModule
) -> None:
    """Adds targets that generate the module that setuptools-scm or versioneer would write."""
    places = dict(map(layout.locate, layout.packages))
    if module.file.parent not in places:
        return
    tree, words = draft.tree, " ".join(map(starlark.shell_word, module.template))
    template = tree.add_target(
        tree.folder,
        "genrule",
        "version_py_template",
        outs=["wheel_version.py.in"],
        cmd=f"printf '%s\\n' {words} > $@",
    )
    name = tree.add_target(
        tree.folder,
        "version_template",
        "version_py",
        out="wheel_version.py",
        data=[GIT_TAGS],
        pyproject="pyproject.toml",
        template=f":{template}",
    )
    draft.rule.setdefault("files", {})[f":{name}"] = places[module.file.parent].in_wheel(
        module.file
    )


def _carry_data_files(draft: Draft, arguments: Mapping[str, Any]) -> None:
    """Carries over `scripts`, `headers` and `data_files`, which install outside site-packages."""
    for key in ("data_files", "headers", "scripts"):
        if missing := first_unknown(arguments.get(key)):
            draft.left_out.append(f"The part of `{key}` that depends on {missing.origin}.")
    groups = [(key, arguments.get(key)) for key in ("headers", "scripts")]
    data = arguments.get("data_files") or []
    if isinstance(data, Unknown):
        data = []
    for entry in data.items() if isinstance(data, dict) else data:
        place, names = ("", [entry]) if isinstance(entry, str | Unknown) else entry
        if isinstance(place, str):
            groups.append((posixpath.normpath(f"data/{place}"), names))
    placed = draft.rule.setdefault("data_files", {})
    for place, names in groups:
        for name in strings_in(names):
            files = list(filter(draft.tree.contains, folders.glob(draft.tree.folder, name)))
            labels = {draft.tree.file_label(file): f"{place}/{file.name}" for file in files}
            leaves_environment = place.partition("/")[0] not in ("data", "headers", "scripts")
            if not files or labels.keys() & placed or leaves_environment:
                draft.left_out.append(
                    f"Installing {name} into {place}/. The file is missing, is already installed"
                    " elsewhere, or would end up outside the environment."
                )
            else:
                placed |= labels


def _report_unhandled(draft: Draft, configuration: Configuration) -> None:
    arguments = configuration.arguments
    if hidden := configuration.hidden_arguments:
        draft.left_out.append(f"Any packages, extensions and files that come from {hidden.origin}.")
    commands = arguments.get("cmdclass") or {}
    names = [key for key in commands if isinstance(key, str)] if isinstance(commands, dict) else []
    if (custom := sorted(set(names) - _COMMANDS_WITHOUT_EFFECT)) or (commands and not names):
        which = f" ({', '.join(custom)})" if custom else ""
        draft.left_out.append(
            f"What the commands in `cmdclass` do{which}. Read them for options, generated files"
            " and copies that the build needs."
        )
    others = sorted(
        key
        for key in arguments.keys() - _CARRIED_ARGUMENTS - _ARGUMENTS_WITHOUT_EFFECT - {"cmdclass"}
        if arguments[key]
    )
    if others:
        listed = ", ".join(f"`{key}`" for key in others)
        draft.left_out.append(f"{listed}: neither [project] nor the rule has an equivalent.")
    if any(search.finds_bazel_links() for search in configuration.searches):
        draft.left_out.append(
            "setuptools looks for namespace packages in the whole folder, so it would ship the"
            ' bazel-* links and dist-symbols/ that a build leaves. Add "bazel-*" and "dist-*" to'
            " the `exclude` of that search."
        )


def _report_build_requirements(
    draft: Draft, arguments: Mapping[str, Any], document: Mapping[str, Any]
) -> None:
    listed = [arguments.get("setup_requires"), document.get("build-system", {}).get("requires")]
    names = {re.split(r"[^\w.-]", line)[0] for line in project_fields.as_lines(strings_in(listed))}
    if others := sorted(name for name in names if canonicalize_name(name) not in _REPLACED_TOOLS):
        draft.left_out.append(
            f"The build requirements {', '.join(others)}. Unless the workspace has them, get"
            " headers with `pypi_cc_library` and programs with `pypi_tools`."
        )


def _keep_old_defaults(draft: Draft, arguments: Mapping[str, Any]) -> None:
    """Adds the [tool.setuptools] keys that keep the old build's files the same.

    Once there is a [project], setuptools includes package data and discovers packages by default.
    """
    if "include_package_data" not in arguments:
        draft.setuptools["include-package-data"] = False
    if "ext_modules" in arguments and not contents.lists_packages(arguments):
        draft.setuptools["py-modules"] = []


def explain_old_build(draft: Draft, document: Mapping[str, Any]) -> None:
    """Adds remarks on how the new pyproject.toml affects builds with setuptools.

    `document` is pyproject.toml as it was before the migration.
    """
    if "project" not in document:
        draft.remarks.append(
            "setuptools reads the new [project] too. It will take every field that is not `dynamic`"
            " from there, and ignore that field in setup.py and setup.cfg."
        )
    if draft.setuptools:
        draft.remarks.append(
            "A [project] changes which files setuptools ships by default. The new keys of"
            " [tool.setuptools] undo that."
        )
    if not (draft.tree.folder / "pyproject.toml").exists():
        draft.remarks.append(
            "Once pyproject.toml exists, even an old pip runs setup.py in an environment that has"
            " only setuptools. If setup.py imports other packages, list them in `requires` of"
            " [build-system]."
        )
    _explain_licenses(draft, document)


def _explain_licenses(draft: Draft, document: Mapping[str, Any]) -> None:
    old = document.get("project", {})
    new = {key: value for key, value in draft.project.items() if value != old.get(key)}
    if "license-files" in new or isinstance(new.get("license"), str):
        draft.remarks.append(
            "With these licence fields the old build needs setuptools 77 or newer."
        )
    elif "license" in new:
        draft.remarks.append(
            "`license` keeps its text, in a form that setuptools has deprecated. The newer form is"
            ' an SPDX expression, as in license = "MIT", with no "License ::" classifier.'
        )
    settings = document.get("tool", {}).get("setuptools", {})
    if "license-files" in new and "license-files" in settings:
        draft.left_out.append(
            "Remove `license-files` from [tool.setuptools]. setuptools rejects it there once it is"
            " in [project]."
        )
