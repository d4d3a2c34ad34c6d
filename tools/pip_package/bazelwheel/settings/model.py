"""Each setting is declared once, with its parser and what it expects."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.fields import boolean, matching, parse_table, setting, size, strings


@dataclasses.dataclass(frozen=True)
class VersionSource:
    """With both, the stamp wins and the file serves builds that lack it."""

    file: str | None = None
    stamp: str | None = None


def _excluded_libraries(value: Any) -> dict[str, str]:
    folder = matching(r"(?!/)(?!(.*/)?\.\.(/|$))[^:$\0]*")
    return {pattern: folder(place).rstrip("/") for pattern, place in value.items()}


def _version_source(value: Any) -> VersionSource:
    if not value:
        raise ValueError
    return VersionSource(**{key: matching(r".+")(text) for key, text in value.items()})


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
        matching(r"2_\d+"),
        'a glibc version, such as "2_17"',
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
        '{ file = "PATH" }, { stamp = "STABLE_KEY" }, or both in one table',
        "The source of a dynamic version.",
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
    return parse_table(Settings, table, f"{pyproject} [tool.bazelwheel]")
