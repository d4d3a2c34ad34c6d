"""Turns setuptools' Extension into py_extension.

Finds the project's files that a source includes. Bazel has to be told of each one.
"""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools.layout import Layout
from bazelwheel.migrate.static.values import Record, Unknown, first_unknown, strings_in

_HEADERS = (".H", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc")
_COMPILED = (".C", ".S", ".c", ".c++", ".cc", ".cpp", ".cxx", ".pyx", ".s")
_ON_EVERY_LINUX = {"c", "dl", "m", "pthread", "rt", "stdc++", "util"}
_USED = ["sources", "include_dirs", "define_macros", "undef_macros", "libraries", "extra_objects"]
_USED += ["extra_compile_args", "extra_link_args", "depends", "language", "py_limited_api"]
_HARMLESS = ("cythonize", "export_symbols", "name", "optional")
_LIBRARY_REMEDY = (
    "Declare it with `pypi_cc_library`, `conda_cc_library` or `cc_import`, and add it to `deps`."
)


@dataclasses.dataclass
class Extension:
    name: str
    options: dict[str, Any]

    def strings(self, key: str) -> list[str]:
        items = self.options.get(key) or ()
        return [str(each) for each in items if not isinstance(each, Unknown)]

    def paths(self, key: str, folder: Path) -> list[Path]:
        return [folders.normal(folder / name) for name in self.strings(key)]


def listed(plan: Plan, layout: Layout, arguments: Mapping[str, Any]) -> Iterator[Extension]:
    records, package = arguments.get("ext_modules") or [], arguments.get("ext_package")
    for record in records if isinstance(records, list | tuple) else [records]:
        name = record.fields["name"] if isinstance(record, Record) else record
        if missing := first_unknown([name, package]):
            plan.left_out.append(f"The extension modules that depend on {missing.origin}.")
        elif "*" in name:
            yield from _by_pattern(layout, record.fields)
        else:
            yield Extension(
                ".".join(filter(None, [package, name.replace("/", ".")])), record.fields
            )


def _by_pattern(layout: Layout, options: dict[str, Any]) -> Iterator[Extension]:
    """cythonize() names each file that matches after the packages that it lies in."""
    pattern, *others = options["sources"]
    for file in folders.glob(layout.folder, pattern):
        parts, folder = [file.stem], file.parent
        while any((folder / f"__init__{suffix}").is_file() for suffix in (".py", ".pxd")):
            parts, folder = [folder.name, *parts], folder.parent
        yield Extension(".".join(parts), options | {"sources": [str(file), *others]})


def declare(
    plan: Plan, layout: Layout, extension: Extension, package: Path, name: str, limited_api: Any
) -> str:
    """Adds the targets to the Bazel package `package`, and gives the extension's label there."""
    tree = plan.tree
    extension = _with_cython_settings(plan, extension)
    sources = [_original(file) for file in extension.paths("sources", tree.folder)]
    search_path = list(filter(tree.holds, extension.paths("include_dirs", tree.folder)))
    is_cython = any(file.suffix == ".pyx" for file in sources)
    root = layout.locate(extension.name.rpartition(".")[0])[1].root
    included = _included(plan, extension, sources, [*search_path, *([root] if is_cython else [])])
    textual = [file for file in included if file.suffix not in (*_HEADERS, *CYTHON_SUFFIXES, ".py")]
    srcs = {*sources, *included, *extension.paths("extra_objects", tree.folder)} - set(textual)
    _report(plan, extension, sources)

    def labels(files: Any) -> list[str]:
        return starlark.sorted_labels([tree.file_label(f, package) for f in files if tree.holds(f)])

    deps = []
    if textual:
        # In `srcs`, a file such as table.c would be compiled on its own.
        deps.append(
            f":{tree.add(package, 'cc_library', f'{name}_included', textual_hdrs=labels(textual))}"
        )
    defines, from_define = _defines(extension)
    copts = [f"-I{folders.relative(folder, tree.root)}" for folder in search_path]
    copts += [f"-U{macro}" for macro in extension.strings("undef_macros")]
    copts += ["-fvisibility=default"] if any(map(hides_entry_point, sources)) else []
    linkopts = [f"-l{library}" for library in extension.strings("libraries")]
    return ":" + tree.add(
        package,
        "py_extension",
        name,
        srcs=labels(srcs),
        copts=_words([*copts, *extension.strings("extra_compile_args")]),
        cython_flags=_cython_flags(plan, extension) if is_cython else None,
        deps=deps,
        limited_api=from_define or _limited_api(plan, extension, limited_api),
        linkopts=_words([*linkopts, *filter(_is_wanted, extension.strings("extra_link_args"))]),
        local_defines=_words(defines),
        module=extension.name if is_cython else None,
    )


def _words(options: list[str]) -> list[str]:
    return list(map(starlark.shell_word, options))


def _is_wanted(link_option: str) -> bool:
    """The rule strips a release itself, after it has saved the symbols."""
    return link_option not in ("-s", "-Wl,-s", "-Wl,--strip-all")


def _original(source: Path) -> Path:
    """Many projects list the C file that Cython wrote, to spare their users the need for it."""
    pyx = source.with_suffix(".pyx")
    if source.suffix not in (".c", ".cpp") or not pyx.is_file():
        return source
    if source.is_file():
        with source.open("rb") as stream:
            return pyx if b"Generated by Cython" in stream.read(200) else source
    return pyx


def _with_cython_settings(plan: Plan, extension: Extension) -> Extension:
    options = dict(extension.options)
    for source in extension.paths("sources", plan.tree.folder):
        if (original := _original(source)).suffix != ".pyx":
            continue
        if source.suffix == ".cpp":
            options["language"] = "c++"
        for key, words in build_settings(original).items():
            if key == "define_macros":
                options[key] = [*options[key], *((*word.split("=", 1), None)[:2] for word in words)]
            else:
                options[key] = (
                    "".join(words) if key == "language" else [*options.get(key, ()), *words]
                )
    return Extension(extension.name, options)


def _included(
    plan: Plan, extension: Extension, sources: list[Path], search_path: list[Path]
) -> list[Path]:
    start = [*sources, *extension.paths("depends", plan.tree.folder)]
    found = set(filter(plan.tree.holds, closure(start, search_path))) - set(sources)
    # Cython recognises the package of a module that it cimports by its __init__.py.
    declarations = [file for file in found if file.suffix == ".pxd"]
    markers = {
        folder / "__init__.py"
        for file in declarations
        for folder in file.parents
        if plan.tree.holds(folder)
    }
    return sorted(found | set(filter(Path.is_file, markers)))


def _defines(extension: Extension) -> tuple[list[str], str | None]:
    """The macros, and the Python version in Py_LIMITED_API, which py_extension defines itself."""
    pairs = [pair for pair in extension.options["define_macros"] if not first_unknown(pair)]
    defines, version = [], None
    for name, *rest in pairs:
        value = rest[0] if rest else None
        if name == "Py_LIMITED_API" and (match := re.match(r"0x0?3([0-9a-fA-F]{2})", str(value))):
            version = f"3.{int(match[1], 16)}"
        else:
            defines.append(name if value is None else f"{name}={value}")
    return defines, version


def _limited_api(plan: Plan, extension: Extension, tag: Any) -> str | None:
    if extension.options.get("py_limited_api") is not True:
        return None
    if isinstance(tag, str) and re.fullmatch(r"cp3\d+", tag):
        return f"3.{tag.removeprefix('cp3')}"
    plan.left_out.append(
        f"The stable ABI of {extension.name}. Give it the oldest Python as `limited_api`."
    )
    return None


def _cython_flags(plan: Plan, extension: Extension) -> list[str]:
    options = extension.options.get("cythonize", {})
    directives = options.get("compiler_directives") or {}
    directives = {**directives} if isinstance(directives, dict) else {"": directives}
    directives |= {key: options[key] for key in ["language_level"] if key in options}
    variables = options.get("compile_time_env") or {}
    if missing := first_unknown([directives, variables]):
        plan.left_out.append(
            f"The options of Cython for {extension.name} that depend on {missing.origin}."
        )
        variables = {}
    flags = (
        ["--cplus"] if "c++" in (extension.options.get("language"), options.get("language")) else []
    )
    flags += [f"-X{key}={value}" for key, value in directives.items() if not first_unknown(value)]
    return flags + [f"-E{key}={value}" for key, value in variables.items()]


def _report(plan: Plan, extension: Extension, sources: list[Path]) -> None:
    tree, name, notes = plan.tree, extension.name, plan.left_out
    for key, value in extension.options.items():
        if key in _USED and (missing := first_unknown(value)):
            remedy = f" {_LIBRARY_REMEDY}" if "get_include" in missing.origin else ""
            notes.append(f"For {name}, what `{key}` gets from {missing.origin}.{remedy}")
        elif isinstance(key, Unknown):
            notes.append(f"For {name}, the arguments that depend on {key.origin}.")
    given = [key for key, value in extension.options.items() if value and isinstance(key, str)]
    if others := [f"`{key}`" for key in given if key not in (*_USED, *_HARMLESS)]:
        notes.append(f"For {name}, {', '.join(others)}: py_extension has nothing alike.")
    if not sources:
        notes.append(
            f"The sources of {name}: setup.py lists none, so it builds the module in its own way."
        )
    needed = [*sources, *extension.paths("depends", tree.folder)]
    if absent := [
        folders.relative(f, tree.folder) for f in needed if not (f.is_file() and tree.holds(f))
    ]:
        notes.append(
            f"For {name}, the workspace has no {', '.join(absent)}. If setup.py writes such a file,"
            " do that with `py_generate` or a genrule, and have it in `srcs`."
        )
    if odd := [file.name for file in sources if file.suffix not in (*_COMPILED, *_HEADERS)]:
        notes.append(f"For {name}, how {', '.join(odd)} is compiled. Bazel takes only C and C++.")
    outside = [
        str(each) for each in extension.paths("include_dirs", tree.folder) if not tree.holds(each)
    ]
    outside += [
        f"lib{each}" for each in extension.strings("libraries") if each not in _ON_EVERY_LINUX
    ]
    for each in outside:
        notes.append(f"For {name}, the machine's {each}. {_LIBRARY_REMEDY}")


def labels_named(extension: Extension) -> list[str]:
    """A setup.py that runs Bazel often gives its own kind of Extension the target to build."""
    return [text for text in strings_in(list(extension.options.values())) if text.startswith("//")]


CYTHON_SUFFIXES = (".pxd", ".pxi", ".pyx")
_MAX_BYTES = 16 << 20
_C_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_CYTHON_INCLUDE = re.compile(r"""(?m)^[ \t]*(?:include|cdef +extern +from) +["']<?([^"'>\n]+)""")
_CIMPORT = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +)?cimport +\(?([\w., ]*)")
_BARE_ENTRY_POINT = re.compile(r"\bPyObject\s*\*\s*PyInit_")
_BUILD_SETTING = re.compile(r"(?m)^#\s*distutils\s*:\s*(\w+)\s*=(.*)")


def closure(sources: Iterable[Path], search_path: Sequence[Path]) -> set[Path]:
    """The sources and all that they may include, whatever the conditions around it."""
    found, pending = set(), list(sources)
    while pending:
        if (file := pending.pop()) not in found and file.is_file():
            found.add(file)
            for name in _names(file):
                places = (folders.normal(folder / name) for folder in (file.parent, *search_path))
                pending += [place for place in places if _is_file(place)][:1]
    return found


def build_settings(pyx: Path) -> dict[str, list[str]]:
    """Cython takes arguments of an Extension from comments like `# distutils: language = c++`."""
    pairs = _BUILD_SETTING.findall(_text(pyx)) if pyx.is_file() else []
    return {key: re.findall(r"""[^\s,\[\]"']+""", value) for key, value in pairs}


def hides_entry_point(source: Path) -> bool:
    """Without PyMODINIT_FUNC, a module's entry point is exported only if everything is."""
    return source.is_file() and bool(_BARE_ENTRY_POINT.search(_text(source)))


def _names(file: Path) -> Iterator[str]:
    text = _text(file)
    yield from _C_INCLUDE.findall(text)
    if file.suffix not in CYTHON_SUFFIXES:
        return
    yield from [file.with_suffix(".pxd").name, *_CYTHON_INCLUDE.findall(text)]
    for package, imported in _CIMPORT.findall(text):
        level = len(package) - len(package.lstrip("."))
        start = "../" * (level - 1) + package.lstrip(".").replace(".", "/")
        members = (
            each.split()[0].replace(".", "/") for each in imported.split(",") if each.strip()
        )
        for path in [start, *(f"{start or '.'}/{member}" for member in members)]:
            yield from (f"{path}.pxd", f"{path or '.'}/__init__.pxd")


def _text(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_MAX_BYTES)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
