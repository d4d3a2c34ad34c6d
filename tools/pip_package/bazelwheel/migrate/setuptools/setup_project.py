"""Carries over a setuptools project, from its metadata to its extension modules.

What the new pyproject.toml means for a project that goes on building with setuptools too.
"""

import itertools
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from bazelwheel.migrate import folders, licenses, project_fields, starlark
from bazelwheel.migrate.draft import GIT_TAGS, Plan
from bazelwheel.migrate.setuptools import configuration as configurations
from bazelwheel.migrate.setuptools import contents, extensions, versions
from bazelwheel.migrate.setuptools import layout as layouts
from bazelwheel.migrate.setuptools.configuration import Configuration
from bazelwheel.migrate.setuptools.targets import Targets
from bazelwheel.migrate.static.values import Unknown, first_unknown, strings_in

_CARRIED = {
    *itertools.chain(*project_fields.ARGUMENTS.values()),
    "data_files",
    "exclude_package_data",
}
_CARRIED |= {"ext_modules", "ext_package", "headers", "include_package_data", "license_file"}
_CARRIED |= {"license_files", "package_data", "package_dir", "packages", "py_modules", "scripts"}
_CARRIED |= {"use_scm_version", "version"}
# These say how setuptools itself is to run, and leave no trace in a wheel.
_WITHOUT_EFFECT = {
    "command_options",
    "options",
    "setup_requires",
    "test_suite",
    "tests_require",
    "zip_safe",
}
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


def carry(plan: Plan, document: Mapping[str, Any]) -> None:
    configuration = configurations.read(plan, document)
    arguments, table = configuration.arguments, document.get("project")
    # Beside a [project], setuptools uses only what that calls dynamic.
    open_fields = [*table.get("dynamic", ())] if table else ["version", *project_fields.ARGUMENTS]
    _carry_metadata(
        plan, configuration, [field for field in open_fields if field in project_fields.ARGUMENTS]
    )
    if table and "readme" in open_fields and (readme := plan.project.get("readme")):
        # It is dynamic already, so leaving it so spares the user an edit.
        plan.read_from("readme", {"file": readme} if isinstance(readme, str) else readme)
    module = versions.carry(plan, configuration, document) if "version" in open_fields else None
    _carry_contents(plan, configuration, document, module)
    _carry_data_files(plan, arguments)
    _report_the_rest(plan, configuration)
    _report_build_requirements(plan, arguments, document)
    if not table and not configuration.hidden:
        _keep_old_defaults(plan, arguments)


def _carry_metadata(plan: Plan, configuration: Configuration, open_fields: list[str]) -> None:
    arguments = dict(configuration.arguments)
    if configuration.hidden:
        absent = (
            names[0] for names in project_fields.ARGUMENTS.values() if not arguments.keys() & names
        )
        arguments |= dict.fromkeys(absent, configuration.hidden)
    if isinstance(text := arguments.get("classifiers"), str) and "\n" in text:
        arguments["classifiers"] = text.splitlines()
    project_fields.carry(plan, arguments, configuration.texts, open_fields)
    patterns = [arguments[key] for key in ("license_file", "license_files") if key in arguments]
    if missing := first_unknown(patterns):
        plan.left_out.append(f"`license_files`, which depends on {missing.origin}.")
    elif patterns and "license-files" not in plan.project:
        plan.license_files = licenses.matching(plan, strings_in(patterns))


def _carry_contents(
    plan: Plan,
    configuration: Configuration,
    document: Mapping[str, Any],
    module: versions.VersionModule | None,
) -> None:
    arguments, folder, has_table = configuration.arguments, plan.tree.folder, "project" in document
    guesses = not layouts.is_explicit(arguments) and (has_table or "ext_modules" not in arguments)
    layout = layouts.find(plan, arguments, guesses)
    listed = list(extensions.listed(plan, layout, arguments))
    in_sdist: set[Path] = set()
    if arguments.get("include_package_data", has_table):
        sources = [
            file
            for each in listed
            for key in ("depends", "sources")
            for file in each.paths(key, folder)
        ]
        in_sdist = contents.sdist_files(
            folder, sources, versions.scm_options(configuration, document) is not None
        )
    files = contents.shipped(plan, layout, arguments, in_sdist)
    if module:
        files.pop(module.file, None)
        _add_version_module(plan, layout, module)
    targets = Targets(plan, layout)
    targets.add_files(files)
    targets.add_extensions(listed, configuration.limited_api)
    targets.finish()


def _add_version_module(plan: Plan, layout: layouts.Layout, module: versions.VersionModule) -> None:
    places = dict(map(layout.locate, layout.packages))
    if module.file.parent not in places:
        return
    tree, words = plan.tree, " ".join(map(starlark.shell_word, module.template))
    template = tree.add(
        tree.folder,
        "genrule",
        "version_py_template",
        outs=["wheel_version.py.in"],
        cmd=f"printf '%s\\n' {words} > $@",
    )
    name = tree.add(
        tree.folder,
        "version_template",
        "version_py",
        out="wheel_version.py",
        data=[GIT_TAGS],
        pyproject="pyproject.toml",
        template=f":{template}",
    )
    plan.rule.setdefault("files", {})[f":{name}"] = places[module.file.parent].in_wheel(module.file)


def _carry_data_files(plan: Plan, arguments: Mapping[str, Any]) -> None:
    """Scripts, headers and data_files are installed outside site-packages."""
    for key in ("data_files", "headers", "scripts"):
        if missing := first_unknown(arguments.get(key)):
            plan.left_out.append(f"The part of `{key}` that depends on {missing.origin}.")
    groups = [(key, arguments.get(key)) for key in ("headers", "scripts")]
    data = arguments.get("data_files") or []
    for entry in (
        data.items() if isinstance(data, dict) else [] if isinstance(data, Unknown) else data
    ):
        place, names = ("", [entry]) if isinstance(entry, str | Unknown) else entry
        if isinstance(place, str):
            groups.append((posixpath.normpath(f"data/{place}"), names))
    placed = plan.rule.setdefault("data_files", {})
    for place, names in groups:
        for name in strings_in(names):
            files = list(filter(plan.tree.holds, folders.glob(plan.tree.folder, name)))
            labels = {plan.tree.file_label(file): f"{place}/{file.name}" for file in files}
            if (
                not files
                or labels.keys() & placed
                or place.partition("/")[0] not in ("data", "headers", "scripts")
            ):
                plan.left_out.append(
                    f"{name} for {place}/. The file is absent, has a place already, or would be"
                    " installed outside the environment."
                )
            else:
                placed |= labels


def _report_the_rest(plan: Plan, configuration: Configuration) -> None:
    arguments = configuration.arguments
    if configuration.hidden:
        plan.left_out.append(
            f"Any packages, extensions and files that come from {configuration.hidden.origin}."
        )
    commands = arguments.get("cmdclass") or {}
    names = [key for key in commands if isinstance(key, str)] if isinstance(commands, dict) else []
    if (custom := sorted(set(names) - _COMMANDS_WITHOUT_EFFECT)) or (commands and not names):
        which = f" ({', '.join(custom)})" if custom else ""
        plan.left_out.append(
            f"What the commands in `cmdclass` do{which}. Read them for options, generated files"
            " and copies that the build needs."
        )
    others = sorted(
        key
        for key in arguments.keys() - _CARRIED - _WITHOUT_EFFECT - {"cmdclass"}
        if arguments[key]
    )
    if others:
        plan.left_out.append(
            f"{', '.join(f'`{key}`' for key in others)}: [project] and the rule have nothing alike."
        )
    if any(search.takes_bazel_links() for search in configuration.searches):
        plan.left_out.append(
            "setuptools looks for namespace packages in the whole folder, so it would ship the"
            ' bazel-* links and dist-symbols/ that a build leaves. Add "bazel-*" and "dist-*" to'
            " the `exclude` of that search."
        )


def _report_build_requirements(
    plan: Plan, arguments: Mapping[str, Any], document: Mapping[str, Any]
) -> None:
    listed = [arguments.get("setup_requires"), document.get("build-system", {}).get("requires")]
    names = {re.split(r"[^\w.-]", line)[0] for line in project_fields.lines(strings_in(listed))}
    if others := sorted(name for name in names if canonicalize_name(name) not in _REPLACED_TOOLS):
        plan.left_out.append(
            f"The build requirements {', '.join(others)}. Unless the workspace has them, get"
            " headers with `pypi_cc_library` and programs with `pypi_tools`."
        )


def _keep_old_defaults(plan: Plan, arguments: Mapping[str, Any]) -> None:
    """Beside a [project], setuptools includes package data and looks for packages unasked."""
    if "include_package_data" not in arguments:
        plan.setuptools["include-package-data"] = False
    if "ext_modules" in arguments and not layouts.is_explicit(arguments):
        plan.setuptools["py-modules"] = []


def _explain_old_build(plan: Plan, document: Mapping[str, Any]) -> None:
    """`document` is pyproject.toml as it was."""
    if "project" not in document:
        plan.remarks.append(
            "setuptools reads the new [project] too. It now takes every field that is not `dynamic`"
            " from there, and ignores that field in setup.py and setup.cfg."
        )
    if plan.setuptools:
        plan.remarks.append(
            "A [project] changes which files setuptools ships by default. The new keys of"
            " [tool.setuptools] undo that."
        )
    if not (plan.tree.folder / "pyproject.toml").exists():
        plan.remarks.append(
            "With a pyproject.toml there, even an old pip runs setup.py in an environment that has"
            " only setuptools. If it imports more, list that in `requires` of a [build-system]."
        )
    _explain_licenses(plan, document)


def _explain_licenses(plan: Plan, document: Mapping[str, Any]) -> None:
    old = document.get("project", {})
    new = {key: value for key, value in plan.project.items() if value != old.get(key)}
    if "license-files" in new or isinstance(new.get("license"), str):
        plan.remarks.append("With these licence fields the old build needs setuptools 77 or newer.")
    elif "license" in new:
        plan.remarks.append(
            "`license` keeps its text, in a form that setuptools has deprecated. The newer form is"
            ' an SPDX expression, as in license = "MIT", with no "License ::" classifier.'
        )
    settings = document.get("tool", {}).get("setuptools", {})
    if "license-files" in new and "license-files" in settings:
        plan.left_out.append(
            "Remove `license-files` from [tool.setuptools]. It may not be in both tables."
        )
