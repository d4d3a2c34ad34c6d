"""The flags that choose the target Python, for our rules and for rules_python alike."""

import re
import sys
from pathlib import Path

from bazelwheel.bazel import workspace
from bazelwheel.target import PYTHON_VERSIONS

_CONFIG = "--@bazelwheel//tools/pip_package/config"
_OUR_FLAG = re.compile(r"tools/pip_package/config:python[= ](\S+)")
_RULES_PYTHON_FLAG = "python/config_settings:python_version"
_DECLARES_TOOLCHAIN = re.compile(
    r"\.(toolchain|defaults)\((#.*\n|\([^()]*\)|[^()#])*\bpython_version"
    r"|\blocal_runtime_toolchains_repo\("
    r"|\bpython_(register|init)_\w*toolchains?\("
)
# JAX, TensorFlow, LiteRT and XLA declare one toolchain, of the version in an environment variable.
_READS_HERMETIC_VERSION = re.compile(r"\bpython_init_repositories\(|HERMETIC_PYTHON_VERSION")


def demanding(root: Path, version: str) -> list[str]:
    """Returns flags with which the build is for that version of Python, or else fails."""
    flags = [f"{_CONFIG}:python={version}", *_for_rules_python(version)]
    if _READS_HERMETIC_VERSION.search(_setup_text(root)):
        flags.append(f"--repo_env=HERMETIC_PYTHON_VERSION={version.replace('t', '-ft')}")
    return flags


def by_default(root: Path) -> list[str]:
    """Returns flags that choose the running Python, unless the workspace chooses its own."""
    if pinned := _pinned(root):
        return _for_rules_python(pinned)
    running = _running()
    return _for_rules_python(running) if running and _takes_our_default(root) else []


def for_installer(root: Path) -> list[str]:
    """Returns the further flags for a build by pip, whose wheel must suit the running Python."""
    running = _running()
    is_settled = _takes_our_default(root) or _pinned(root)
    return demanding(root, running) if running and not is_settled else []


def has_own(root: Path) -> bool:
    """Whether the workspace sets up rules_python's toolchains or its version itself."""
    sets_version = any(_RULES_PYTHON_FLAG in word for word in workspace.flags_always_on(root))
    return sets_version or bool(_DECLARES_TOOLCHAIN.search(_setup_text(root)))


def _takes_our_default(root: Path) -> bool:
    # Bazel cannot load our flags in a workspace that has not declared our repositories.
    return workspace.is_set_up(root) and not has_own(root)


def _setup_text(root: Path) -> str:
    return f"{workspace.module_text(root)}\n{workspace.workspace_text(root)}"


def _pinned(root: Path) -> str | None:
    """Returns the version that the workspace's .bazelrc gives to bazelwheel's own flag."""
    return next(reversed(_OUR_FLAG.findall(" ".join(workspace.flags_always_on(root)))), None)


def _for_rules_python(version: str) -> list[str]:
    return [
        f"{_CONFIG}:python_version={version.removesuffix('t')}",
        f"{_CONFIG}:py_freethreaded={'yes' if version.endswith('t') else 'no'}",
    ]


def _running() -> str | None:
    version = f"3.{sys.version_info.minor}{'t' if 't' in sys.abiflags else ''}"
    return version if version in PYTHON_VERSIONS else None
