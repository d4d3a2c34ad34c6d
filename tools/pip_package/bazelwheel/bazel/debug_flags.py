"""Bazel's flags for the settings that shape debug info, and for the sanitizers."""

import re
from collections.abc import Callable, Iterator

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.model import Settings

_SANITIZERS = {"asan": "address", "tsan": "thread", "ubsan": "undefined"}
DEBUG_CONFIGS = ("dbg", *_SANITIZERS)


def sanitizer_configs() -> dict[str, list[str]]:
    return {
        name: [
            "--compilation_mode=dbg",
            f"--platform_suffix={name}",  # Outputs of their own, so that those of dbg stay cached.
            *(f"--copt={flag}" for flag in ("-O1", "-fno-omit-frame-pointer")),
            *(["--copt=-fno-sanitize-recover=all"] if name == "ubsan" else []),
            *(f"--{stage}=-fsanitize={kind}" for stage in ("copt", "linkopt")),
            f"--custom_malloc=@bazelwheel//tools/pip_package/sanitizers:{name}",
        ]
        for name, kind in _SANITIZERS.items()
    }


def from_settings(settings: Settings, query: Callable[[str], bytes]) -> Iterator[str]:
    """Of several --per_file_copt flags that match, the last one wins."""
    if patterns := settings.debug_info:
        yield f"--per_file_copt=.*@{'-g' if patterns[0].startswith('-') else '-g0'}"
    for pattern in patterns:
        level = "-g0" if pattern.startswith("-") else "-g"
        yield f"--per_file_copt={','.join(_regexes(pattern.removeprefix('-'), query))}@{level}"
    if settings.split_dwarf:
        yield from ("--fission=yes", "--features=per_object_debug_info")
    if settings.compress_debug:
        yield from ("--copt=-gz", "--linkopt=-gz")


def _regexes(pattern: str, query: Callable[[str], bytes]) -> list[str]:
    """Bazel matches them against the label in `srcs`, and not against the rule's."""
    # `src` leads from a py_extension to the binary that it names.
    rules = 'kind("^cc_", $it + labels(src, $it))'
    found = query(f'let it = "{pattern}" in kind(" file", $it) + labels(srcs, {rules}) + {rules}')
    if not found:
        remedy = "Correct it in [tool.bazelwheel]. For a whole package, end it with :all."
        raise BazelwheelError("debug-info", f"{pattern} matches no target of C or C++", remedy)
    package, _, name = pattern.partition(":")
    if package.endswith("//..."):
        return [_start(package.removesuffix("..."))]
    if package.endswith("/..."):
        return [_start(package.removesuffix("/...")) + "[/:]"]
    if name in ("all", "*"):
        return [_start(f"{package}:")]
    return [_start(label) + "$" for label in found.decode().splitlines()]


def _start(label: str) -> str:
    """Also under Bzlmod's name for the repository. In that flag, "," and "@" are separators."""
    repository, _, rest = label.lstrip("@").partition("//")
    named = rf"([^/]*[~+])?{_literal(repository)}[~+]?" if repository else ""
    return rf"^\x40*{named}//{_literal(rest)}"


def _literal(text: str) -> str:
    return re.sub(r"[^\w/\x80-\U0010ffff]", lambda match: rf"\x{ord(match[0]):02x}", text)
