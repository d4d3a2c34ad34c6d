"""The command line and environment that run Bazel in a workspace."""

import locale
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import host
from bazelwheel.bazel import defaults
from bazelwheel.bazel import locate as version
from bazelwheel.bazel.locate import locate
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache
from bazelwheel.provision.cache import Progress

_BAZEL_LOCALE = "en_US.ISO-8859-1"


def command(
    root: Path, arguments: Sequence[str], progress: Progress, if_known: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """`if_known` has flags that apply only if this command of Bazel's has them."""
    host.require_supported()
    _require_readable_paths(root)
    bazel = locate(root, progress)
    environment = {"BAZELWHEEL_PYTHON": sys.executable, **os.environ, **bazel.environment}
    if locale.nl_langinfo(locale.CODESET) != "UTF-8" and _has_locale("C.UTF-8"):
        environment["LC_ALL"] = "C.UTF-8"  # Or Bazel cannot open files with other names than ASCII.
    if arguments[:1] == ["--version"]:  # Bazel takes it only on its own.
        return [bazel.command[0], *arguments], environment
    return [
        *bazel.command,
        f"--bazelrc={defaults.bazelrc(root, if_known)}",
        *arguments,
    ], environment


def _require_readable_paths(root: Path) -> None:
    """Bazel 7 reads paths byte for byte through one locale, and garbles them if that is absent."""
    for path in (root, cache.root()):
        if str(path).isascii() or _has_locale(_BAZEL_LOCALE):
            continue
        if not (choice := version.chosen_version(root)) or choice.major == 7:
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
