"""A wheel's compatibility tags, and how its extension modules decide the Python and ABI tags.

In this module an ABI is written "cp312" or "cp314t" for one Python, and "cp39-abi3" for the stable
ABI from that version on. The platform tags are chosen in the `native` package.
"""

import dataclasses
import re
from collections.abc import Mapping

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import module_names

_ABI = re.compile(r"cp3\d+(t|-abi3)?")


@dataclasses.dataclass(frozen=True)
class Tags:
    """The tags of one wheel. As a string, they are the end of its file name."""

    python: str = "py3"
    abi: str = "none"
    platforms: tuple[str, ...] = ("any",)

    def __str__(self) -> str:
        return f"{self.python}-{self.abi}-{'.'.join(sorted(self.platforms))}"

    @property
    def is_pure(self) -> bool:
        """Whether the wheel runs on any platform."""
        return self.platforms == ("any",)

    @property
    def is_for_windows(self) -> bool:
        """Whether the wheel is installed only on Windows."""
        return self.platforms[0].startswith("win")

    def expanded(self) -> list[str]:
        """Returns one full tag for each platform, as the WHEEL file lists them."""
        return [f"{self.python}-{self.abi}-{platform}" for platform in sorted(self.platforms)]


def python_and_abi(
    modules: Mapping[str, str | None], declared: str, target: str
) -> tuple[str, str]:
    """Returns the Python tag and the ABI tag that suit every module, or raises if none do.

    `modules` maps paths to their ABI where that is known. `declared` is the rule's `abi`
    attribute and `target` the target interpreter's ABI, such as "cp312".
    """
    if declared not in ("", "abi3") and not _ABI.fullmatch(declared):
        raise BazelwheelError(
            f'abi = "{declared}"', "is not an ABI", 'Write it like "abi3", "cp39-abi3" or "cp312".'
        )
    abis = {abi or infer_abi(path, declared, target): path for path, abi in modules.items()}
    if not abis:
        return "py3", "none"
    narrowest = max(abis, key=lambda abi: (not abi.endswith("-abi3"), _minor(abi)))
    for abi, path in abis.items():
        if not runs_on(abi, narrowest):
            raise BazelwheelError(
                path,
                f"is built for {abi}, and {abis[narrowest]} for {narrowest}",
                "Build all modules for one Python, or correct the `abi` attribute.",
            )
    return f"cp3{_minor(narrowest)}", narrowest.rpartition("-")[2]


def infer_abi(path: str, declared: str, python: str) -> str:
    """Returns the ABI of a module for which the rule recorded none.

    The module's suffix decides first, then the rule's `abi` attribute, which is `declared`. If
    neither says anything, the result is the ABI `python`.
    """
    oldest_stable = f"{python.removesuffix('t')}-abi3"
    declared = oldest_stable if declared == "abi3" else declared
    if in_suffix := module_names.abi_in_suffix(path):
        return in_suffix
    if path.endswith(".abi3.so") and not declared.endswith("-abi3"):
        return oldest_stable
    return declared or python


def fits_headers(abi: str, headers: str) -> bool:
    """Returns whether code compiled against the headers of the Python `headers` can have `abi`.

    Any Python's headers can produce the stable ABI, except those of a free-threaded build.
    """
    return not headers.endswith("t") if abi.endswith("-abi3") else abi == headers


def runs_on(abi: str, python: str) -> bool:
    """Returns whether a module with `abi` loads in an interpreter with the ABI `python`."""
    if not abi.endswith("-abi3"):
        return abi == python
    return not python.endswith("t") and _minor(abi) <= _minor(python)


def _minor(abi: str) -> int:
    return int(abi.removeprefix("cp3").removesuffix("-abi3").removesuffix("t"))
