"""The options that bazelwheel gives to Bazel. Where the workspace has its own, those win."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bazelwheel.bazel import rules, target_python, workspace
from bazelwheel.errors import BazelwheelError
from bazelwheel.host import Host
from bazelwheel.provision import cache
from bazelwheel.settings.table import Settings
from bazelwheel.target import Target

_SANITIZERS = {"asan": "address", "tsan": "thread", "ubsan": "undefined"}
DEBUG_CONFIGS = ("dbg", *_SANITIZERS)


def _sanitizer_configs() -> dict[str, list[str]]:
    return {
        name: [
            "--compilation_mode=dbg",
            # Each sanitizer gets its own output folder, so that the dbg outputs stay cached.
            f"--platform_suffix={name}",
            *(f"--copt={flag}" for flag in ("-O1", "-fno-omit-frame-pointer")),
            *(["--copt=-fno-sanitize-recover=all"] if name == "ubsan" else []),
            *(f"--{stage}=-fsanitize={kind}" for stage in ("copt", "linkopt")),
            f"--custom_malloc=@bazelwheel//tools/pip_package/sanitizers:{name}",
        ]
        for name, kind in _SANITIZERS.items()
    }


CONFIG_NAME = re.compile(r"[\w.+-]+")
# A symbol bundle needs line tables and build ids, and not every compiler gives them unasked.
_BUILD_ID = "--linkopt=-Wl,--build-id=sha1"
_APPLE = re.compile("macos|osx|darwin|apple")
CONFIGS = {
    "dbg": ["--compilation_mode=dbg", _BUILD_ID],
    "release": ["--compilation_mode=opt", "--copt=-g1", _BUILD_ID],
    **_sanitizer_configs(),
}
# A user adds one of these to a config from above. docs/remote.md explains each flag.
_REMOTE_CACHE = (
    "--experimental_guard_against_concurrent_changes",
    "--experimental_remote_cache_eviction_retries=3",
    "--remote_timeout=10m",
)
REMOTE_CONFIGS = {
    "remote-cache": _REMOTE_CACHE,
    "remote": (*_REMOTE_CACHE, "--jobs=64", "--spawn_strategy=remote,worker,sandboxed,local"),
}
# Without this flag PATH is part of each action's cache key, and pip changes it for every build.
STRICT_ENVIRONMENT = "--incompatible_strict_action_env"
# If the cache lies below /tmp, the sandbox's private /tmp would hide the rules and Bazel's helpers.
SHARED_TMP = "--sandbox_add_mount_pair=/tmp"


def platform_flags(host: Host, target: Target) -> list[str]:
    """Returns the flags that build for `target`. A native build needs none."""
    if host.runs(target):
        return []
    # --cpu gives the outputs a folder of their own, and many BUILD files still select on it.
    flags = [f"--platforms={target.bazel_platform}", f"--cpu={target.bazel_cpu}"]
    return [*flags, "--platform_suffix=musl"] if target.libc == "musl" else flags


def debug_flags(settings: Settings, query: Callable[[str], bytes]) -> Iterator[str]:
    """Turns the settings that shape debug info into flags. `query` runs `bazel query`."""
    # Of several --per_file_copt flags that match a file, the last one wins.
    if patterns := settings.debug_info:
        yield f"--per_file_copt=.*@{'-g' if patterns[0].startswith('-') else '-g0'}"
    for pattern in patterns:
        level = "-g0" if pattern.startswith("-") else "-g"
        yield f"--per_file_copt={','.join(_regexes(pattern.removeprefix('-'), query))}@{level}"
    if settings.split_dwarf:
        yield from ("--fission=yes", "--features=per_object_debug_info")
    if settings.compress_debug:
        yield from ("--copt=-gz", "--linkopt=-gz")


def is_for_macos(host: Host, arguments: Sequence[str]) -> bool:
    """Returns whether Bazel builds for macOS with these arguments, going by the platform's name."""
    chosen = re.findall(r"--platforms[= ](\S+)", " ".join(arguments))
    return bool(_APPLE.search(chosen[-1] if chosen else host.system))


def bazelrc(root: Path, common: Sequence[str] = (), for_macos: bool = False) -> Path:
    """Returns an rc file for the workspace at `root`. `common` adds flags for every command."""
    lines = [*_lines(root), *([["common", *common]] if common else [])]
    if for_macos:
        # A linker for macOS always writes an identifier, and refuses this flag.
        lines = [[word for word in words if word != _BUILD_ID] for words in lines]
    text = "".join(f"{shlex.join(words)}\n" for words in lines)

    def fill(folder: Path) -> None:
        (folder / "bazelrc").write_text(text, "utf-8")

    return cache.ensure(cache.folder("bazelrc", text), fill) / "bazelrc"


def _lines(root: Path) -> Iterator[list[str]]:
    own = list(workspace.rc_lines(root / ".bazelrc", root))
    # Bazel joins the lines of a config from all rc files. For the workspace's definition to win,
    # ours has to be left out.
    defined = {words[0] for words in own}
    for name, flags in CONFIGS.items():
        if not defined & {f"{command}:{name}" for command in ("always", "build", "common")}:
            yield [f"build:{name}", *flags]
    # Users extend the remote configs with their server's address, often in ~/.bazelrc. So we
    # always define them, and leave out only the flags that the user sets.
    personal = workspace.rc_lines(Path(os.path.expanduser("~/.bazelrc")), root)
    users_flags = " ".join(" ".join(words) for words in [*own, *personal])
    for name, remote in REMOTE_CONFIGS.items():
        yield [f"build:{name}", *(flag for flag in remote if _bare_name(flag) not in users_flags)]

    if not any("_strict_action_env" in word for word in workspace.flags_always_on(root)):
        yield ["build", STRICT_ENVIRONMENT]
    if python := target_python.by_default(root):
        yield ["build", *python]
    if cache.root().resolve().is_relative_to("/tmp"):
        yield ["build", SHARED_TMP]

    # A workspace may name bazelwheel in both MODULE.bazel and WORKSPACE, and leave the choice
    # between them to Bazel's version or to a config.
    is_module, snapshot = workspace.depends_on_module(root), rules.snapshot()
    if is_module:
        yield ["common", f"--override_module=bazelwheel={snapshot}"]
    if not is_module or workspace.calls_our_macro(root):
        yield ["common", f"--override_repository=bazelwheel={snapshot}"]


def _bare_name(flag: str) -> str:
    return flag.partition("=")[0].removeprefix("--").removeprefix("experimental_")


def _regexes(pattern: str, query: Callable[[str], bytes]) -> list[str]:
    """Turns a target pattern into the regular expressions that --per_file_copt takes.

    Bazel matches them against each source file's label, and not against the rule's.
    """
    # A py_extension is a thin rule whose `src` is the cc_binary that does the compiling.
    rules = 'kind("^cc_", $it + labels(src, $it))'
    found = query(f'let it = "{pattern}" in kind(" file", $it) + labels(srcs, {rules}) + {rules}')
    if not found:
        remedy = "Correct it in [tool.bazelwheel]. For a whole package, end it with :all."
        raise BazelwheelError("debug-info", f"{pattern} matches no target of C or C++", remedy)
    package, _, name = pattern.partition(":")
    if package.endswith("//..."):
        return [_regex_from_start(package.removesuffix("..."))]
    if package.endswith("/..."):
        return [_regex_from_start(package.removesuffix("/...")) + "[/:]"]
    if name in ("all", "*"):
        return [_regex_from_start(f"{package}:")]
    return [_regex_from_start(label) + "$" for label in found.decode().splitlines()]


def _regex_from_start(label: str) -> str:
    """Matches labels that start with `label`, also under Bzlmod's name for the repository.

    An "@" is written as an escape, because --per_file_copt splits its value at "@" and ",".
    """
    repository, _, rest = label.lstrip("@").partition("//")
    named = rf"([^/]*[~+])?{_literal(repository)}[~+]?" if repository else ""
    return rf"^\x40*{named}//{_literal(rest)}"


def _literal(text: str) -> str:
    return re.sub(r"[^\w/\x80-\U0010ffff]", lambda match: rf"\x{ord(match[0]):02x}", text)
