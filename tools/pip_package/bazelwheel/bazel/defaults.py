"""The options that bazelwheel adds to a workspace's own, which win wherever they speak."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import host
from bazelwheel.bazel import debug_flags, rules, workspace
from bazelwheel.provision import cache, locks

CONFIG_NAME = re.compile(r"[\w.+-]+")
CONFIGS = {
    "dbg": ["--compilation_mode=dbg"],
    "release": ["--compilation_mode=opt", "--copt=-g1"],  # Line tables, whichever the compiler.
    **debug_flags.sanitizer_configs(),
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
PYTHON_FLAG = "--@bazelwheel//tools/pip_package/config:python"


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

    unconditional = " ".join(" ".join(words) for words in own if ":" not in words[0])
    if "_strict_action_env" not in unconditional:
        yield ["build", STRICT_ENVIRONMENT]
    if PYTHON_FLAG.rpartition("//")[2] not in unconditional and (python := _running_python()):
        yield ["build", f"{PYTHON_FLAG}={python}"]
    # The sandbox's private /tmp would hide the rules, and a provisioned Bazel's own helpers.
    if cache.root().resolve().is_relative_to("/tmp"):
        yield ["build", "--noincompatible_sandbox_hermetic_tmp"]
    kind = "module" if workspace.depends_on_module(root) else "repository"
    yield ["common", f"--override_{kind}=bazelwheel={rules.snapshot()}"]


def _bare_name(flag: str) -> str:
    return flag.partition("=")[0].removeprefix("--").removeprefix("experimental_")


def _running_python() -> str | None:
    version = f"3.{sys.version_info.minor}{'t' if 't' in sys.abiflags else ''}"
    return version if version in locks.python_versions() else None
