"""The settings in the [tool.bazelwheel] table of pyproject.toml.

Each is declared once, in `Settings`. Its parser, its error message and its row in docs/reference.md
all come from that declaration.
"""

import dataclasses
import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.settings.fields import boolean, matching, parse_table, setting, size, strings
from bazelwheel.target import PYTHON_VERSIONS, TARGETS

# A folder in site-packages is relative and has no "..". It becomes part of a binary's search path,
# where ":" and "$" have a meaning of their own.
_SITE_PACKAGES_FOLDER = r"(?!/)(?!(.*/)?\.\.(/|$))[^:$\0]*"
_LABEL = r"(:|//|@)\S.*"


@dataclasses.dataclass(frozen=True)
class VersionSource:
    """Where a dynamic version comes from. The stamp is tried first, then the tag, then the file."""

    file: str | None = None
    stamp: str | None = None
    """A key of Bazel's workspace status."""
    tag: str | None = None
    """A pattern for git tags, such as "v*", in which the star stands for the version."""


@dataclasses.dataclass(frozen=True)
class FieldSource:
    """Where a dynamic field of [project], or one extra of optional-dependencies, is read from."""

    field: str
    files: Sequence[str]
    extra: str | None = None
    content_type: str | None = None


def _parse_excluded_libraries(value: Any) -> dict[str, str]:
    parse_folder = matching(_SITE_PACKAGES_FOLDER)
    return {pattern: parse_folder(folder).rstrip("/") for pattern, folder in value.items()}


def _parse_version_source(value: Any) -> VersionSource:
    if not value:
        raise ValueError
    patterns = {"file": r".+", "stamp": r".+", "tag": r"[^*]*\*"}
    return VersionSource(**{key: matching(patterns[key])(text) for key, text in value.items()})


def _parse_field_source(field: str, table: Any, extra: str | None = None) -> FieldSource:
    if field in ("name", "version") or table.keys() - {"file", "content-type"}:
        raise ValueError
    files = strings([table["file"]] if isinstance(table["file"], str) else table["file"])
    if not files:
        raise ValueError
    content_type = matching(r".*")(table.get("content-type", ""))
    return FieldSource(field, files, extra, content_type or None)


def _parse_field_sources(value: Any) -> list[FieldSource]:
    sources = []
    for field, table in value.items():
        if field == "optional-dependencies" and all(type(each) is dict for each in table.values()):
            # Each extra has a source of its own, as in optional-dependencies.gpu.file = "PATH".
            sources += [_parse_field_source(field, each, extra) for extra, each in table.items()]
        else:
            sources.append(_parse_field_source(field, table))
    return sources


def _parse_manylinux(value: Any) -> str:
    """Returns the version as a manylinux tag spells it, such as "2_17"."""
    return matching(r"2[._]\d+")(value).replace(".", "_")


def _among(known: Sequence[str]) -> Callable[[Any], list[str]]:
    def parse(value: Any) -> list[str]:
        if not (strings(value) and set(value) <= set(known)):
            raise ValueError
        return list(dict.fromkeys(value))

    return parse


def _parse_labels(value: Any) -> list[str]:
    return list(dict.fromkeys(map(matching(_LABEL), strings(value))))


def _parse_label_patterns(value: Any) -> list[str]:
    return [matching(r"-?(@@?[\w.~+-]*)?//[^\s\"]+")(pattern) for pattern in strings(value)]


@dataclasses.dataclass(frozen=True)
class Settings:
    """The content of [tool.bazelwheel]. `Settings()` has the defaults."""

    target: str = setting(
        matching(_LABEL),
        'a Bazel label, such as ":wheel" or "//python:wheel"',
        'The `build_pip_package` rule to build. Default: `":wheel"`.',
        ":wheel",
    )
    plugins: Sequence[str] = setting(
        _parse_labels,
        'a list of Bazel labels, such as [":cuda12", ":cuda13"]',
        "Further `build_pip_package` rules, which `build --all` writes and `review` compares.",
        (),
    )
    manylinux: str | None = setting(
        _parse_manylinux,
        'a glibc version, such as "2_17" or "2.17"',
        "The build fails if the wheel needs a newer glibc than this. It does not set the wheel's"
        " tag, which always comes from what the binaries need.",
    )
    platforms: Sequence[str] = setting(
        _among([each.name for each in TARGETS]),
        f"a list with some of {', '.join(each.name for each in TARGETS)}",
        "The platforms that `build --all` writes wheels for. Default: the two of manylinux.",
        ("manylinux_x86_64", "manylinux_aarch64"),
    )
    pythons: Sequence[str] = setting(
        _among(PYTHON_VERSIONS),
        f"a list of strings with some of {', '.join(PYTHON_VERSIONS)}",
        "The Pythons that `build --all` writes wheels for. Default: those that `requires-python`"
        " allows, except the free-threaded ones.",
        (),
    )
    max_size: int | None = setting(
        size,
        'a size, such as "15 MB" or "100 MiB"',
        "The build fails if the wheel is larger than this, except with `-c dbg`. Give a number of"
        " bytes, or a size in kB, MB, GB, KiB, MiB or GiB.",
    )
    compression: str | None = setting(
        matching("fast|balanced|small"),
        '"fast", "balanced" or "small"',
        'How hard to compress the wheel. `"fast"` uses ISA-L, and the other two use zlib-ng at'
        ' levels 6 and 9. Default: `"balanced"`, or `"fast"` with `-c dbg`.',
    )
    exclude_libs: Mapping[str, str] = setting(
        _parse_excluded_libraries,
        'a table from a library\'s name to its folder in site-packages, or to "", such as'
        ' { "libcudart.so.*" = "nvidia/cuda_runtime/lib", "libcuda.so.1" = "" }',
        "Libraries to leave out of the wheel. Give the folder if another wheel installs the"
        ' library, and `""` if the user\'s machine has it. A name may be a glob.',
        {},
    )
    allow_undefined: Sequence[str] = setting(
        strings,
        'a list of symbol names, such as ["cblas_*"]',
        "Symbols that no linked library has to define, because the process gets them at run time in"
        " a way that the build cannot see. A name may be a glob.",
        (),
    )
    version: VersionSource | None = setting(
        _parse_version_source,
        '{ file = "PATH" }, { stamp = "STABLE_KEY" }, { tag = "v*" }, or several in one table',
        "Where a dynamic version comes from: a file, a key of Bazel's workspace status, or git"
        " tags. If several are given, the stamp is tried first, then the tag, then the file.",
    )
    dynamic: Sequence[FieldSource] = setting(
        _parse_field_sources,
        'a table from a field of [project], other than the name and version, to { file = "PATH" }',
        "The files from which the other dynamic fields of `[project]` are read.",
        (),
    )
    sdist_include: Sequence[str] = setting(
        strings,
        'a list of glob patterns, such as ["docs/*.md", "../third_party/patches"]',
        "Files and folders to add to the sdist, relative to the folder of `pyproject.toml`.",
        (),
    )
    debug_info: Sequence[str] = setting(
        _parse_label_patterns,
        'a list of label patterns, such as ["//core/...", "-//core/kernels/...", "@zlib//..."]',
        "The targets that get debug info under `--config dbg`. Default: all.",
        (),
    )
    split_dwarf: bool = setting(
        boolean,
        "true or false",
        "Whether `--config dbg` puts most debug info only into the symbol bundle, so that it is not"
        " linked into the binaries.",
        False,
    )
    compress_debug: bool = setting(
        boolean,
        "true or false",
        "Whether `--config dbg` compresses the debug info in the binaries.",
        False,
    )


def parse(document: Mapping[str, Any], pyproject: Path) -> Settings:
    """Returns the settings in a parsed pyproject.toml. The path is only used in errors."""
    tools = document.get("tool", {})
    table = tools.get("bazelwheel", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        cause = "tool.bazelwheel is not a table"
        raise BazelwheelError(pyproject, cause, "Start it with the line [tool.bazelwheel].")
    raise_all(list(_misspelled_tables(document, pyproject)))
    return parse_table(Settings, table, f"{pyproject} [tool.bazelwheel]")


def _misspelled_tables(document: Mapping[str, Any], pyproject: Path) -> Iterator[BazelwheelError]:
    """Yields an error for each near miss of [tool.bazelwheel], which would be silently ignored."""
    names = [*document]
    names += [
        f"{top}.{key}" for top in document if type(document[top]) is dict for key in document[top]
    ]
    for name in names:
        first, last = name.partition(".")[0].lower(), name.rpartition(".")[2].lower()
        resembles_ours = difflib.get_close_matches(last, ["bazelwheel"], n=1, cutoff=0.85)
        is_top_level_or_tool = "." not in name or difflib.get_close_matches(first, ["tool"])
        if resembles_ours and is_top_level_or_tool and name != "tool.bazelwheel":
            cause = f"no tool reads the table [{name}]"
            yield BazelwheelError(pyproject, cause, "Did you mean [tool.bazelwheel]?")
