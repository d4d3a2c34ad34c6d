"""Bazel's flags for the settings that shape debug info, and for the sanitizers.

The options that bazelwheel adds to a workspace's own, which win wherever they speak.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bazelwheel import host
from bazelwheel.bazel import rules, target_python, workspace
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.settings.table import Settings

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


def debug_flags(settings: Settings, query: Callable[[str], bytes]) -> Iterator[str]:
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


CONFIG_NAME = re.compile(r"[\w.+-]+")
# A symbol bundle needs line tables and build ids, and not every compiler gives them unasked.
_BUILD_ID = "--linkopt=-Wl,--build-id=sha1"
CONFIGS = {
    "dbg": ["--compilation_mode=dbg", _BUILD_ID],
    "release": ["--compilation_mode=opt", "--copt=-g1", _BUILD_ID],
    **sanitizer_configs(),
}
# Added to one of the above. docs/remote.md gives the reason for each flag.
_REMOTE_CACHE = (
    "--experimental_guard_against_concurrent_changes",
    "--experimental_remote_cache_eviction_retries=3",
    "--remote_timeout=10m",
)
REMOTE_CONFIGS = {
    "remote-cache": _REMOTE_CACHE,
    "remote": (*_REMOTE_CACHE, "--jobs=64", "--spawn_strategy=remote,worker,sandboxed,local"),
}
# Otherwise PATH, which pip changes for every build, is part of each action's cache key.
STRICT_ENVIRONMENT = "--incompatible_strict_action_env"
# For a cache below /tmp. The sandbox's private /tmp would hide the rules, and Bazel's own helpers.
SHARED_TMP = "--sandbox_add_mount_pair=/tmp"


def platform_flags(architecture: str) -> list[str]:
    if architecture == host.ARCHITECTURE:
        return []
    # --cpu gives the outputs a folder of their own, and many BUILD files still select on it.
    platform = f"@bazelwheel//tools/pip_package/platforms:linux_{architecture}"
    return [f"--platforms={platform}", f"--cpu={architecture}"]


def bazelrc(root: Path, common: Sequence[str] = ()) -> Path:
    lines = [*_lines(root), *([["common", *common]] if common else [])]
    text = "".join(f"{shlex.join(words)}\n" for words in lines)

    def fill(folder: Path) -> None:
        (folder / "bazelrc").write_text(text, "utf-8")

    return cache.ensure(cache.folder("bazelrc", text), fill) / "bazelrc"


def _lines(root: Path) -> Iterator[list[str]]:
    own = list(workspace.rc_lines(root / ".bazelrc", root))
    # A config adds up over all rc files, so the workspace's can only win if ours is left out.
    defined = {words[0] for words in own}
    for name, flags in CONFIGS.items():
        if not defined & {f"{command}:{name}" for command in ("always", "build", "common")}:
            yield [f"build:{name}", *flags]
    # Users put their server's address in these configs, often in their home folder.
    personal = workspace.rc_lines(Path(os.path.expanduser("~/.bazelrc")), root)
    spoken = " ".join(" ".join(words) for words in [*own, *personal])
    for name, remote in REMOTE_CONFIGS.items():
        yield [f"build:{name}", *(flag for flag in remote if _bare_name(flag) not in spoken)]

    if not any("_strict_action_env" in word for word in workspace.flags_always_on(root)):
        yield ["build", STRICT_ENVIRONMENT]
    if python := target_python.by_default(root):
        yield ["build", *python]
    if cache.root().resolve().is_relative_to("/tmp"):
        yield ["build", SHARED_TMP]

    # A workspace may name us in both files, and leave the choice to Bazel's version or a config.
    is_module, snapshot = workspace.depends_on_module(root), rules.snapshot()
    if is_module:
        yield ["common", f"--override_module=bazelwheel={snapshot}"]
    if not is_module or workspace.calls_our_macro(root):
        yield ["common", f"--override_repository=bazelwheel={snapshot}"]


def _bare_name(flag: str) -> str:
    return flag.partition("=")[0].removeprefix("--").removeprefix("experimental_")
