"""Each setting is declared once, with its parser and what it expects."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError, raise_all

_UNITS = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


@dataclasses.dataclass(frozen=True)
class VersionSource:
    """With both, the stamp wins and the file serves builds that lack it."""

    file: str | None = None
    stamp: str | None = None


def _matching(pattern: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError
        return str(value)

    return parse


def size(value: Any) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", str(value).lower())
    if not match or (match[2] or "b") not in _UNITS:
        raise ValueError
    return int(float(match[1]) * _UNITS[match[2] or "b"])


def _excluded_libraries(value: Any) -> dict[str, str]:
    folder = _matching(r"(?!/)(?!(.*/)?\.\.(/|$))[^:$\0]*")
    return {pattern: folder(place).rstrip("/") for pattern, place in value.items()}


def _version_source(value: Any) -> VersionSource:
    if not value:
        raise ValueError
    return VersionSource(**{key: _matching(r".+")(text) for key, text in value.items()})


def _patterns(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise ValueError
    return [_matching(r"[^\0]+")(pattern) for pattern in value]


def _label_patterns(value: Any) -> list[str]:
    return [_matching(r"-?(@@?[\w.~+-]*)?//[^\s\"]+")(pattern) for pattern in _patterns(value)]


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError
    return value


def _setting(
    parse: Callable[[Any], object], expected: str, doc: str, default: object = None
) -> Any:
    metadata = {"parse": parse, "expected": expected, "doc": doc}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Settings:
    target: str = _setting(
        _matching(r"(:|//|@)\S.*"),
        'a Bazel label, such as ":wheel" or "//python:wheel"',
        'The `build_pip_package` rule to build. Default: `":wheel"`.',
        ":wheel",
    )
    manylinux: str | None = _setting(
        _matching(r"2_\d+"),
        'a glibc version, such as "2_17"',
        "The newest glibc allowed. It is a check: the tag still comes from the binaries.",
    )
    max_size: int | None = _setting(
        size,
        'a size, such as "15 MB" or "100 MiB"',
        "The largest wheel allowed, in bytes, kB, MB, GB, KiB, MiB or GiB. Not with `-c dbg`.",
    )
    compression: str | None = _setting(
        _matching("fast|balanced|small"),
        '"fast", "balanced" or "small"',
        'ISA-L, zlib-ng 6 or zlib-ng 9. Default: `"balanced"`, or `"fast"` with `-c dbg`.',
    )
    exclude_libs: Mapping[str, str] = _setting(
        _excluded_libraries,
        'a table from a library\'s name to its folder in site-packages, or to "", such as'
        ' { "libcudart.so.*" = "nvidia/cuda_runtime/lib", "libcuda.so.1" = "" }',
        "Libraries that another wheel or the machine supplies. A name may be a glob.",
        {},
    )
    version: VersionSource | None = _setting(
        _version_source,
        '{ file = "PATH" }, { stamp = "STABLE_KEY" }, or both in one table',
        "The source of a dynamic version.",
    )
    sdist_include: Sequence[str] = _setting(
        _patterns,
        'a list of glob patterns, such as ["docs/*.md", "../third_party/patches"]',
        "Further files and folders for the sdist, relative to `pyproject.toml`.",
        (),
    )
    debug_info: Sequence[str] = _setting(
        _label_patterns,
        'a list of label patterns, such as ["//core/...", "-//core/kernels/...", "@zlib//..."]',
        "The targets that get debug info under `--config dbg`. Default: all.",
        (),
    )
    split_dwarf: bool = _setting(
        _boolean,
        "true or false",
        "Under `--config dbg`, keep most debug info out of the link, and in the symbol bundle.",
        False,
    )
    compress_debug: bool = _setting(
        _boolean, "true or false", "Under `--config dbg`, compress the debug sections.", False
    )


def parse(document: Mapping[str, Any], pyproject: Path) -> Settings:
    tools = document.get("tool", {})
    table = tools.get("bazelwheel", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        cause = "tool.bazelwheel is not a table"
        raise BazelwheelError(pyproject, cause, "Start it with the line [tool.bazelwheel].")
    values: dict[str, Any] = {}
    raise_all(list(_parse_into(values, table, f"{pyproject} [tool.bazelwheel]")))
    return Settings(**values)


def _parse_into(
    values: dict[str, Any], table: Mapping[str, Any], subject: str
) -> Iterator[BazelwheelError]:
    fields = {field.name.replace("_", "-"): field for field in dataclasses.fields(Settings)}
    for key, value in table.items():
        if key not in fields:
            close = difflib.get_close_matches(key, fields, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(fields)}."
            yield BazelwheelError(subject, f"{key!r} is not a setting", remedy)
            continue
        field = fields[key]
        try:
            values[field.name] = field.metadata["parse"](value)
        except (AttributeError, TypeError, ValueError):
            remedy = f"It must be {field.metadata['expected']}."
            yield BazelwheelError(subject, f"{key} is {value!r}", remedy)
