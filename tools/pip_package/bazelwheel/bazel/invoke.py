"""The command line and environment that run Bazel in a workspace."""

import locale
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.bazel import defaults, quick_start, workspace
from bazelwheel.bazel.locate import chosen_version, locate
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.provision.provisioner import Provisioner

_BAZEL_LOCALE = "en_US.ISO-8859-1"


def command(
    root: Path, arguments: Sequence[str], provisioner: Provisioner, if_known: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """Returns the command line and the environment that run Bazel with these arguments.

    The flags in `if_known` are passed so that a Bazel command which lacks them ignores them.
    """
    provisioner.host.require_supported()
    _require_readable_paths(root)
    bazel = locate(root, provisioner)
    environment = {"BAZELWHEEL_PYTHON": sys.executable, **os.environ, **bazel.environment}
    if locale.nl_langinfo(locale.CODESET) != "UTF-8" and _has_locale("C.UTF-8"):
        # In other locales, Bazel cannot open a file whose name is not ASCII.
        environment["LC_ALL"] = "C.UTF-8"
    if arguments[:1] == ["--version"]:  # Bazel refuses this flag beside startup options.
        return [bazel.command[0], *arguments], environment
    for_macos = defaults.is_for_macos(provisioner.host, workspace.build_flags(root, arguments))
    bazelrc = defaults.bazelrc(root, if_known, for_macos)
    quick = quick_start.startup_options(bazel, root, arguments)
    return [*bazel.command, *quick, f"--bazelrc={bazelrc}", *arguments], environment


def train(root: Path, provisioner: Provisioner) -> None:
    """Makes later servers start sooner, if the workspace's Bazel is one that we provision."""
    _require_readable_paths(root)
    choice = chosen_version(root)
    # From version 9 on, Bazel cannot build even the training wheel without a registry.
    can_train = not choice or choice.major in (7, 8)
    # Looking further would cost each build a run of the user's own Bazel.
    if can_train and not (shutil.which("bazel") or shutil.which("bazelisk")):
        quick_start.train(locate(root, provisioner), provisioner.progress)


def _require_readable_paths(root: Path) -> None:
    """Refuses paths that Bazel 7 would garble, for want of the one locale that it reads them in."""
    for path in (root, cache.root()):
        if str(path).isascii() or _has_locale(_BAZEL_LOCALE):
            continue
        if not (choice := chosen_version(root)) or choice.major == 7:
            raise BazelwheelError(
                path,
                f"is not ASCII, which Bazel 7 can handle only with the locale {_BAZEL_LOCALE}",
                f"Run `sudo localedef -i en_US -f ISO-8859-1 {_BAZEL_LOCALE}`, or move it.",
            )


def _has_locale(name: str) -> bool:
    current = locale.setlocale(locale.LC_CTYPE)
    try:
        return bool(locale.setlocale(locale.LC_CTYPE, name))
    except locale.Error:
        return False
    finally:
        locale.setlocale(locale.LC_CTYPE, current)
