"""Works out which source files setuptools would put in the wheel, and at which paths."""

import dataclasses
import fnmatch
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.migrate import folders, project_fields
from bazelwheel.migrate.draft import Draft
from bazelwheel.migrate.setuptools.setup_cfg import PackageSearch
from bazelwheel.migrate.static.values import first_unknown, strings_in
from bazelwheel.settings.document import read_text

_ALWAYS_DATA = ("*.pyi", "py.typed")
# setuptools skips these names when it discovers packages and modules by itself.
_NOT_SHIPPED = {"benchmark", "benchmarks", "bin", "build", "changelog", "ci", "conanfile"}
_NOT_SHIPPED |= {"conftest", "debian", "dist", "doc", "docs", "documentation", "dodo", "env"}
_NOT_SHIPPED |= {"example", "examples", "exercise", "exercises", "fabfile", "htmlcov", "manage"}
_NOT_SHIPPED |= {"manpages", "news", "newsfragments", "noxfile", "pavement", "python"}
_NOT_SHIPPED |= {"requirements", "scripts", "setup", "site_scons", "tasks", "test", "tests"}
_NOT_SHIPPED |= {"tools", "toxfile", "unit_test", "unit_tests", "util", "utils", "venv"}


class Placement(NamedTuple):
    """Maps source files to the wheel: a file's path there is `prefix` plus its path in `root`."""

    root: Path
    prefix: str = ""

    def in_wheel(self, file: Path) -> str:
        """Returns the path of a source file in the wheel."""
        return self.prefix + folders.relative(file, self.root)


@dataclasses.dataclass
class Layout:
    """The packages and single modules of the project in `folder`, and where their sources are."""

    folder: Path
    package_dir: dict[str, str]
    packages: list[str] = dataclasses.field(default_factory=list)
    modules: list[str] = dataclasses.field(default_factory=list)

    def locate(self, package: str) -> tuple[Path, Placement]:
        """Returns a package's folder and placement. An empty name stands for the top level."""
        parts = package.split(".") if package else []
        # The longest prefix of the name that has an entry in `package_dir` decides.
        depth = next(
            (n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in self.package_dir), 0
        )
        base = folders.normalize(self.folder / self.package_dir.get(".".join(parts[:depth]), ""))
        folder = base.joinpath(*parts[depth:])
        if not depth:
            return folder, Placement(base)
        if list(base.parts[-depth:]) == parts[:depth] and base != self.folder:
            return folder, Placement(base.parents[depth - 1])
        # The folder is not named after its package, so the wheel needs the name as a prefix.
        return folder, Placement(base, "".join(f"{part}/" for part in parts[:depth]))


def lists_packages(arguments: Mapping[str, Any]) -> bool:
    """Returns whether the project names its packages or modules, which turns discovery off."""
    return "packages" in arguments or "py_modules" in arguments


def find_layout(draft: Draft, arguments: Mapping[str, Any], auto_discovers: bool) -> Layout:
    """Returns the project's layout.

    `auto_discovers` says whether setuptools would look for the packages by itself.
    """
    for name in ("package_dir", "packages", "py_modules"):
        if missing := first_unknown(arguments.get(name)):
            draft.left_out.append(f"The part of `{name}` that depends on {missing.origin}.")
    places = arguments.get("package_dir") or {}
    places = {} if first_unknown(places) else {key: str(value) for key, value in places.items()}
    packages = [name.replace("/", ".") for name in strings_in(arguments.get("packages"))]
    layout = Layout(draft.tree.folder, places, packages, strings_in(arguments.get("py_modules")))
    if auto_discovers or (first_unknown(arguments.get("packages")) and not packages):
        _guess_packages(layout, draft.project.get("name", ""))
        if not auto_discovers:
            draft.remarks.append("The rule's packages were guessed from the folders.")
    return layout


def _guess_packages(layout: Layout, project_name: str) -> None:
    """Fills in the layout as setuptools' discovery would.

    It tries a `package_dir` that names packages, then a src layout, and then a flat layout.
    """
    search = PackageSearch([], namespaces=True)
    if named := {name: where for name, where in layout.package_dir.items() if name}:
        for name, where in named.items():
            layout.packages += [
                name,
                *(f"{name}.{each}" for each in search.packages(layout.folder, where)),
            ]
        return
    where = layout.package_dir.get("", "src")
    if (layout.folder / where).is_dir():
        layout.package_dir[""] = where
        layout.packages += search.packages(layout.folder, where)
        layout.modules += _modules_in(layout.folder / where)
        return
    tops = [
        each.name
        for each in sorted(layout.folder.iterdir())
        if each.is_dir() and _may_ship(each.name)
    ]
    # setuptools refuses to choose among several folders. Prefer the one named after the project.
    tops = [top for top in tops if top == project_name.lower().replace("-", "_")] or tops
    for top in tops:
        layout.packages += [top, *(f"{top}.{each}" for each in search.packages(layout.folder, top))]
    if not tops:
        layout.modules += filter(_may_ship, _modules_in(layout.folder))


def _modules_in(folder: Path) -> list[str]:
    return [file.stem for file in folders.glob(folder, "*.py") if file.stem.isidentifier()]


def _may_ship(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_") and name not in _NOT_SHIPPED


def shipped_files(
    draft: Draft, layout: Layout, arguments: Mapping[str, Any], in_sdist: set[Path]
) -> dict[Path, Placement]:
    """Returns the modules and package data that go into the wheel, each with its placement.

    The files of `in_sdist` that lie inside a package count as package data.
    """
    return _package_files(draft, layout, arguments, in_sdist) | _module_files(draft, layout)


def _package_files(
    draft: Draft, layout: Layout, arguments: Mapping[str, Any], in_sdist: set[Path]
) -> dict[Path, Placement]:
    located = {name: layout.locate(name) for name in layout.packages}
    package_folders = {folder for folder, _ in located.values()}
    sdist_by_folder: dict[Path | None, list[Path]] = {}
    for file in in_sdist:
        nearest = next((parent for parent in file.parents if parent in package_folders), None)
        sdist_by_folder.setdefault(nearest, []).append(file)
    included = _data_patterns(draft, arguments, "package_data")
    excluded = _data_patterns(draft, arguments, "exclude_package_data")

    found: dict[Path, Placement] = {}
    for name, (folder, place) in located.items():
        if not (folder.is_dir() and draft.tree.contains(folder)):
            _report_absent(draft, f"package {name}", folder)
            continue
        patterns = [*_ALWAYS_DATA, *included.get("", ()), *included.get(name, ())]
        data = [file for pattern in patterns for file in folders.glob(folder, pattern)]
        data += sdist_by_folder.get(folder, ())
        data = _without_matches(data, folder, [*excluded.get("", ()), *excluded.get(name, ())])
        modules = [
            file for file in folders.glob(folder, "*.py") if file != layout.folder / "setup.py"
        ]
        found |= {file: place for file in [*modules, *data] if file.is_relative_to(place.root)}
    return found


def _module_files(draft: Draft, layout: Layout) -> dict[Path, Placement]:
    found: dict[Path, Placement] = {}
    for name in layout.modules:
        package, _, module = name.rpartition(".")
        folder, place = layout.locate(package)
        file = folder / f"{module}.py"
        if not (file.is_file() and draft.tree.contains(file)):
            _report_absent(draft, f"module {name}", file)
            continue
        found[file] = place
        if package and (folder / "__init__.py").is_file():
            found[folder / "__init__.py"] = place
    return found


def _report_absent(draft: Draft, subject: str, path: Path) -> None:
    shown = folders.relative(path, draft.tree.folder)
    draft.left_out.append(
        f"The {subject}: there is no {shown} in the workspace. If setup.py makes it, do that with"
        " `py_generate` or a genrule, and give the result a place with the rule's `files`."
    )


def _data_patterns(draft: Draft, arguments: Mapping[str, Any], key: str) -> dict[str, list[str]]:
    """Returns the patterns of the argument `key` by package. Those under "" apply to all."""
    table = arguments.get(key) or {}
    if missing := first_unknown(table):
        draft.left_out.append(f"The part of `{key}` that depends on {missing.origin}.")
    pairs = table.items() if isinstance(table, dict) else ()
    return {"" if name == "*" else name: strings_in(patterns) for name, patterns in pairs}


def _without_matches(files: Iterable[Path], folder: Path, patterns: list[str]) -> list[Path]:
    names = {file: folders.relative(file, folder) for file in files}
    return [file for file in names if not any(fnmatch.fnmatch(names[file], p) for p in patterns)]


def sdist_files(folder: Path, sources: Iterable[Path], uses_git: bool) -> set[Path]:
    """Returns the files of the sdist, from which `include_package_data` takes package data.

    MANIFEST.in is applied to the extensions' `sources`. If `uses_git` is set, the files that git
    tracks are included too, as they are by setuptools-scm.
    """
    files = {*filter(Path.is_file, sources), *(_tracked_by_git(folder) if uses_git else ())}
    manifest = folder / "MANIFEST.in"
    for line in project_fields.as_lines(read_text(manifest)) if manifest.is_file() else ():
        command, *words = line.split()
        matches = {
            file for each in _manifest_globs(command, words) for file in folders.glob(folder, each)
        }
        files = files | matches if command.endswith(("include", "graft")) else files - matches
    return files


def _manifest_globs(command: str, words: list[str]) -> list[str]:
    """Returns the glob patterns that one command of MANIFEST.in stands for."""
    if command in ("graft", "prune"):
        return [f"{word.rstrip('/')}/**/{name}" for word in words for name in ("*", ".*")]
    if command.startswith("recursive-"):
        return [f"{words[0].rstrip('/')}/**/{pattern}" for pattern in words[1:]]
    return [f"**/{word}" for word in words] if command.startswith("global-") else words


def _tracked_by_git(folder: Path) -> list[Path]:
    if not (git := shutil.which("git")):
        return []
    listing = subprocess.run([git, "ls-files", "-z"], cwd=folder, capture_output=True).stdout
    return list(filter(Path.is_file, (folder / os.fsdecode(n) for n in listing.split(b"\0"))))
