"""Converts each Extension of setuptools into a py_extension target."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, starlark
from bazelwheel.migrate.draft import Draft
from bazelwheel.migrate.setuptools import native_sources
from bazelwheel.migrate.setuptools.contents import Layout
from bazelwheel.migrate.static.values import Record, Unknown, first_unknown, strings_in

_HEADER_SUFFIXES = (".H", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc")
_COMPILED_SUFFIXES = (".C", ".S", ".c", ".c++", ".cc", ".cpp", ".cxx", ".pyx", ".s")
_LIBRARIES_ON_EVERY_LINUX = {"c", "dl", "m", "pthread", "rt", "stdc++", "util"}
_CARRIED_OPTIONS = [
    "sources",
    "include_dirs",
    "define_macros",
    "undef_macros",
    "libraries",
    "extra_objects",
]
_CARRIED_OPTIONS += [
    "extra_compile_args",
    "extra_link_args",
    "depends",
    "language",
    "py_limited_api",
]
_UNREPORTED_OPTIONS = ("cythonize", "export_symbols", "name", "optional")
_LIBRARY_REMEDY = (
    "Declare it with `pypi_cc_library`, `conda_cc_library` or `cc_import`, and add it to `deps`."
)
# These are dropped, because the rule strips a release build itself after saving its symbols.
_STRIP_OPTIONS = ("-s", "-Wl,-s", "-Wl,--strip-all")


@dataclasses.dataclass
class Extension:
    """An extension module's dotted name, and the arguments that its Extension was given."""

    name: str
    options: dict[str, Any]

    def strings(self, key: str) -> list[str]:
        """Returns the known items of a list argument, as strings."""
        items = self.options.get(key) or ()
        return [str(each) for each in items if not isinstance(each, Unknown)]

    def paths(self, key: str, folder: Path) -> list[Path]:
        """Returns the known items of a list argument, as paths that start at `folder`."""
        return [folders.normalize(folder / name) for name in self.strings(key)]


def from_arguments(
    draft: Draft, layout: Layout, arguments: Mapping[str, Any]
) -> Iterator[Extension]:
    """Yields the extensions in `ext_modules`, and reports those whose name is unknown."""
    records, package = arguments.get("ext_modules") or [], arguments.get("ext_package")
    for record in records if isinstance(records, list | tuple) else [records]:
        name = record.fields["name"] if isinstance(record, Record) else record
        if missing := first_unknown([name, package]):
            draft.left_out.append(f"The extension modules that depend on {missing.origin}.")
        elif "*" in name:
            yield from _expand_pattern(layout, record.fields)
        else:
            yield Extension(
                ".".join(filter(None, [package, name.replace("/", ".")])), record.fields
            )


def _expand_pattern(layout: Layout, options: dict[str, Any]) -> Iterator[Extension]:
    """Yields an extension for each file that matches a pattern given to cythonize().

    Like cythonize(), it names each module after the packages that contain the file.
    """
    pattern, *others = options["sources"]
    for file in folders.glob(layout.folder, pattern):
        parts, folder = [file.stem], file.parent
        while any((folder / f"__init__{suffix}").is_file() for suffix in (".py", ".pxd")):
            parts, folder = [folder.name, *parts], folder.parent
        yield Extension(".".join(parts), options | {"sources": [str(file), *others]})


def labels_named(extension: Extension) -> list[str]:
    """Returns the Bazel labels among the extension's arguments.

    A setup.py that runs Bazel often passes the target to build to its own subclass of Extension.
    """
    return [text for text in strings_in(list(extension.options.values())) if text.startswith("//")]


def declare(
    draft: Draft, layout: Layout, extension: Extension, package: Path, name: str, limited_api: Any
) -> str:
    """Adds a py_extension called `name` to a Bazel package, and returns its label there.

    `limited_api` is the value of bdist_wheel's `py_limited_api` option.
    """
    tree = draft.tree
    extension = _with_cython_settings(draft, extension)
    sources = [_original_source(file) for file in extension.paths("sources", tree.folder)]
    search_path = list(filter(tree.contains, extension.paths("include_dirs", tree.folder)))
    is_cython = any(file.suffix == ".pyx" for file in sources)
    root = layout.locate(extension.name.rpartition(".")[0])[1].root
    included = _included_files(
        draft, extension, sources, [*search_path, *([root] if is_cython else [])]
    )
    textual = [
        file
        for file in included
        if file.suffix not in (*_HEADER_SUFFIXES, *native_sources.CYTHON_SUFFIXES, ".py")
    ]
    srcs = {*sources, *included, *extension.paths("extra_objects", tree.folder)} - set(textual)
    _report_gaps(draft, extension, sources)

    def labels(files: Any) -> list[str]:
        return starlark.sorted_labels(
            [tree.file_label(f, package) for f in files if tree.contains(f)]
        )

    deps = []
    if textual:
        # An included file such as table.c cannot go in `srcs`, where it would be compiled alone.
        library = tree.add_target(
            package, "cc_library", f"{name}_included", textual_hdrs=labels(textual)
        )
        deps.append(f":{library}")
    defines, api_from_macro = _defines(extension)
    copts = [f"-I{folders.relative(folder, tree.root)}" for folder in search_path]
    copts += [f"-U{macro}" for macro in extension.strings("undef_macros")]
    copts += ["-fvisibility=default"] if any(map(native_sources.hides_entry_point, sources)) else []
    linkopts = [f"-l{each}" for each in extension.strings("libraries")]
    linkopts += [
        each for each in extension.strings("extra_link_args") if each not in _STRIP_OPTIONS
    ]
    return ":" + tree.add_target(
        package,
        "py_extension",
        name,
        srcs=labels(srcs),
        copts=_shell_words([*copts, *extension.strings("extra_compile_args")]),
        cython_flags=_cython_flags(draft, extension) if is_cython else None,
        deps=deps,
        limited_api=api_from_macro or _limited_api(draft, extension, limited_api),
        linkopts=_shell_words(linkopts),
        local_defines=_shell_words(defines),
        module=extension.name if is_cython else None,
    )


def _shell_words(options: list[str]) -> list[str]:
    return list(map(starlark.shell_word, options))


def _original_source(source: Path) -> Path:
    """Returns the .pyx file that a C or C++ source was generated from, or else the source.

    Many projects list Cython's output as the source, so that their users do not need Cython.
    """
    pyx = source.with_suffix(".pyx")
    if source.suffix not in (".c", ".cpp") or not pyx.is_file():
        return source
    if source.is_file():
        with source.open("rb") as stream:
            return pyx if b"Generated by Cython" in stream.read(200) else source
    return pyx


def _with_cython_settings(draft: Draft, extension: Extension) -> Extension:
    """Returns the extension with the `# distutils:` comments of its .pyx files applied."""
    options = dict(extension.options)
    for source in extension.paths("sources", draft.tree.folder):
        if (original := _original_source(source)).suffix != ".pyx":
            continue
        if source.suffix == ".cpp":
            options["language"] = "c++"
        for key, words in native_sources.distutils_settings(original).items():
            if key == "define_macros":
                options[key] = [*options[key], *map(_macro_pair, words)]
            elif key == "language":
                options[key] = "".join(words)
            else:
                options[key] = [*options.get(key, ()), *words]
    return Extension(extension.name, options)


def _macro_pair(word: str) -> tuple[str, str | None]:
    name, has_value, value = word.partition("=")
    return name, value if has_value else None


def _included_files(
    draft: Draft, extension: Extension, sources: list[Path], search_path: list[Path]
) -> list[Path]:
    """Returns the workspace's files that are needed to compile `sources`, other than those."""
    start = [*sources, *extension.paths("depends", draft.tree.folder)]
    found = set(
        filter(draft.tree.contains, native_sources.transitive_includes(start, search_path))
    ) - set(sources)
    # Cython recognises the package of a module that it cimports by its __init__.py.
    declarations = [file for file in found if file.suffix == ".pxd"]
    markers = {
        folder / "__init__.py"
        for file in declarations
        for folder in file.parents
        if draft.tree.contains(folder)
    }
    return sorted(found | set(filter(Path.is_file, markers)))


def _defines(extension: Extension) -> tuple[list[str], str | None]:
    """Returns the macros to define, and the Python version that Py_LIMITED_API names, if any.

    Py_LIMITED_API is not among the macros, because py_extension defines it itself.
    """
    pairs = [pair for pair in extension.options["define_macros"] if not first_unknown(pair)]
    defines, version = [], None
    for name, *rest in pairs:
        value = rest[0] if rest else None
        if name == "Py_LIMITED_API" and (match := re.match(r"0x0?3([0-9a-fA-F]{2})", str(value))):
            version = f"3.{int(match[1], 16)}"
        else:
            defines.append(name if value is None else f"{name}={value}")
    return defines, version


def _limited_api(draft: Draft, extension: Extension, tag: Any) -> str | None:
    if extension.options.get("py_limited_api") is not True:
        return None
    if isinstance(tag, str) and re.fullmatch(r"cp3\d+", tag):
        return f"3.{tag.removeprefix('cp3')}"
    draft.left_out.append(
        f"The stable ABI of {extension.name}. Set its `limited_api` to the oldest Python that it"
        " supports."
    )
    return None


def _cython_flags(draft: Draft, extension: Extension) -> list[str]:
    options = extension.options.get("cythonize", {})
    directives = options.get("compiler_directives") or {}
    directives = {**directives} if isinstance(directives, dict) else {"": directives}
    directives |= {key: options[key] for key in ["language_level"] if key in options}
    variables = options.get("compile_time_env") or {}
    if missing := first_unknown([directives, variables]):
        draft.left_out.append(
            f"The options of Cython for {extension.name} that depend on {missing.origin}."
        )
        variables = {}
    is_cpp = "c++" in (extension.options.get("language"), options.get("language"))
    flags = ["--cplus"] if is_cpp else []
    flags += [f"-X{key}={value}" for key, value in directives.items() if not first_unknown(value)]
    return flags + [f"-E{key}={value}" for key, value in variables.items()]


def _report_gaps(draft: Draft, extension: Extension, sources: list[Path]) -> None:
    """Adds a note for each part of the extension that the new target does not cover."""
    tree, name, notes = draft.tree, extension.name, draft.left_out
    for key, value in extension.options.items():
        if key in _CARRIED_OPTIONS and (missing := first_unknown(value)):
            remedy = f" {_LIBRARY_REMEDY}" if "get_include" in missing.origin else ""
            notes.append(f"The part of {name}'s `{key}` that depends on {missing.origin}.{remedy}")
        elif isinstance(key, Unknown):
            notes.append(f"The arguments of {name} that depend on {key.origin}.")
    given = [key for key, value in extension.options.items() if value and isinstance(key, str)]
    if others := [
        f"`{key}`" for key in given if key not in (*_CARRIED_OPTIONS, *_UNREPORTED_OPTIONS)
    ]:
        notes.append(f"{', '.join(others)} of {name}: py_extension has no equivalent.")
    if not sources:
        notes.append(
            f"The sources of {name}: setup.py lists none, so it must build the module in some"
            " other way."
        )
    needed = [*sources, *extension.paths("depends", tree.folder)]
    if absent := [
        folders.relative(f, tree.folder) for f in needed if not (f.is_file() and tree.contains(f))
    ]:
        notes.append(
            f"{name} needs {', '.join(absent)}, which the workspace lacks. If setup.py writes such"
            " a file, generate it with `py_generate` or a genrule, and list it in `srcs`."
        )
    if odd := [
        file.name for file in sources if file.suffix not in (*_COMPILED_SUFFIXES, *_HEADER_SUFFIXES)
    ]:
        notes.append(f"How {name} compiles {', '.join(odd)}. Bazel compiles only C and C++.")
    outside = [
        str(each)
        for each in extension.paths("include_dirs", tree.folder)
        if not tree.contains(each)
    ]
    outside += [
        f"lib{each}"
        for each in extension.strings("libraries")
        if each not in _LIBRARIES_ON_EVERY_LINUX
    ]
    for each in outside:
        notes.append(f"{name} needs {each} from outside the workspace. {_LIBRARY_REMEDY}")
