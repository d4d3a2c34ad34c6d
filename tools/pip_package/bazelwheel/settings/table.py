"""Each setting is declared once, with its parser and what it expects."""

import dataclasses
import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.settings.fields import boolean, matching, parse_table, setting, size, strings


@dataclasses.dataclass(frozen=True)
class VersionSource:
    """The first of the stamp, the git tag and the file that gives a version wins."""

    file: str | None = None
    stamp: str | None = None
    tag: str | None = None


@dataclasses.dataclass(frozen=True)
class FieldSource:
    """Where a dynamic field of [project], or one extra of optional-dependencies, is read from."""

    field: str
    files: Sequence[str]
    extra: str | None = None
    content_type: str | None = None


def _excluded_libraries(value: Any) -> dict[str, str]:
    folder = matching(r"(?!/)(?!(.*/)?\.\.(/|$))[^:$\0]*")
    return {pattern: folder(place).rstrip("/") for pattern, place in value.items()}


def _version_source(value: Any) -> VersionSource:
    if not value:
        raise ValueError
    patterns = {"file": r".+", "stamp": r".+", "tag": r"[^*]*\*"}
    return VersionSource(**{key: matching(patterns[key])(text) for key, text in value.items()})


def _field_source(field: str, table: Any, extra: str | None = None) -> FieldSource:
    if field in ("name", "version") or table.keys() - {"file", "content-type"}:
        raise ValueError
    files = strings([table["file"]] if isinstance(table["file"], str) else table["file"] or None)
    content_type = matching(r".*")(table.get("content-type", ""))
    return FieldSource(field, files, extra, content_type or None)


def _field_sources(value: Any) -> list[FieldSource]:
    sources = []
    for field, table in value.items():
        if field == "optional-dependencies" and all(type(each) is dict for each in table.values()):
            sources += [_field_source(field, each, extra) for extra, each in table.items()]
        else:
            sources.append(_field_source(field, table))
    return sources


def _glibc_version(value: Any) -> str:
    return matching(r"2[._]\d+")(value).replace(".", "_")


def _label_patterns(value: Any) -> list[str]:
    return [matching(r"-?(@@?[\w.~+-]*)?//[^\s\"]+")(pattern) for pattern in strings(value)]


@dataclasses.dataclass(frozen=True)
class Settings:
    target: str = setting(
        matching(r"(:|//|@)\S.*"),
        'a Bazel label, such as ":wheel" or "//python:wheel"',
        'The `build_pip_package` rule to build. Default: `":wheel"`.',
        ":wheel",
    )
    manylinux: str | None = setting(
        _glibc_version,
        'a glibc version, such as "2_17" or "2.17"',
        "The newest glibc allowed. It is a check: the tag still comes from the binaries.",
    )
    max_size: int | None = setting(
        size,
        'a size, such as "15 MB" or "100 MiB"',
        "The largest wheel allowed, in bytes, kB, MB, GB, KiB, MiB or GiB. Not with `-c dbg`.",
    )
    compression: str | None = setting(
        matching("fast|balanced|small"),
        '"fast", "balanced" or "small"',
        'ISA-L, zlib-ng 6 or zlib-ng 9. Default: `"balanced"`, or `"fast"` with `-c dbg`.',
    )
    exclude_libs: Mapping[str, str] = setting(
        _excluded_libraries,
        'a table from a library\'s name to its folder in site-packages, or to "", such as'
        ' { "libcudart.so.*" = "nvidia/cuda_runtime/lib", "libcuda.so.1" = "" }',
        "Libraries that another wheel or the machine supplies. A name may be a glob.",
        {},
    )
    allow_undefined: Sequence[str] = setting(
        strings,
        'a list of symbol names, such as ["cblas_*"]',
        "Symbols that the process gets in a way that the build cannot see. A name may be a glob.",
        (),
    )
    version: VersionSource | None = setting(
        _version_source,
        '{ file = "PATH" }, { stamp = "STABLE_KEY" }, { tag = "v*" }, or several in one table',
        "The source of a dynamic version.",
    )
    dynamic: Sequence[FieldSource] = setting(
        _field_sources,
        'a table from a field of [project], other than the name and version, to { file = "PATH" }',
        "The sources of the other dynamic fields.",
        (),
    )
    sdist_include: Sequence[str] = setting(
        strings,
        'a list of glob patterns, such as ["docs/*.md", "../third_party/patches"]',
        "Further files and folders for the sdist, relative to `pyproject.toml`.",
        (),
    )
    debug_info: Sequence[str] = setting(
        _label_patterns,
        'a list of label patterns, such as ["//core/...", "-//core/kernels/...", "@zlib//..."]',
        "The targets that get debug info under `--config dbg`. Default: all.",
        (),
    )
    split_dwarf: bool = setting(
        boolean,
        "true or false",
        "Under `--config dbg`, keep most debug info out of the link, and in the symbol bundle.",
        False,
    )
    compress_debug: bool = setting(
        boolean, "true or false", "Under `--config dbg`, compress the debug sections.", False
    )


def parse(document: Mapping[str, Any], pyproject: Path) -> Settings:
    tools = document.get("tool", {})
    table = tools.get("bazelwheel", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        cause = "tool.bazelwheel is not a table"
        raise BazelwheelError(pyproject, cause, "Start it with the line [tool.bazelwheel].")
    raise_all(list(_misspelled_tables(document, pyproject)))
    return parse_table(Settings, table, f"{pyproject} [tool.bazelwheel]")


def _misspelled_tables(document: Mapping[str, Any], pyproject: Path) -> Iterator[BazelwheelError]:
    """Settings under a name that no tool reads would be ignored without a word."""
    names = [*document]
    names += [
        f"{top}.{key}" for top in document if type(document[top]) is dict for key in document[top]
    ]
    for name in names:
        is_close = difflib.get_close_matches(
            name.rpartition(".")[2].lower(), ["bazelwheel"], 1, 0.85
        )
        is_under_tool = "." not in name or difflib.get_close_matches(
            name.partition(".")[0].lower(), ["tool"]
        )
        if is_close and is_under_tool and name != "tool.bazelwheel":
            yield BazelwheelError(
                pyproject, f"nothing reads [{name}]", "Did you mean [tool.bazelwheel]?"
            )
