"""Compatibility tags: the platform's come from the binaries, Python's from the modules."""

import dataclasses
import re
from collections.abc import Mapping

from bazelwheel.errors import BazelwheelError

_ABI = re.compile(r"cp3\d+(t|-abi3)?")
_SUFFIX = re.compile(r"\.cpython-(3\d+t?)-[^/]*\.so$")


@dataclasses.dataclass(frozen=True)
class Tags:
    python: str = "py3"
    abi: str = "none"
    platforms: tuple[str, ...] = ("any",)

    def __str__(self) -> str:
        return f"{self.python}-{self.abi}-{'.'.join(sorted(self.platforms))}"

    @property
    def is_pure(self) -> bool:
        return self.platforms == ("any",)

    def expanded(self) -> list[str]:
        return [f"{self.python}-{self.abi}-{platform}" for platform in sorted(self.platforms)]


def python_and_abi(
    modules: Mapping[str, str | None], declared: str, target: str
) -> tuple[str, str]:
    """The narrowest tags that suit every module.

    `modules` maps paths to their ABI where that is known. `declared` is the rule's `abi`
    attribute and `target` the target interpreter's ABI, such as "cp312".
    """
    if declared not in ("", "abi3") and not _ABI.fullmatch(declared):
        raise BazelwheelError(
            f'abi = "{declared}"', "is not an ABI", 'Write it like "abi3", "cp39-abi3" or "cp312".'
        )
    abis = {abi or from_name(path, declared, target): path for path, abi in modules.items()}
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


def from_name(path: str, declared: str, python: str) -> str:
    """A module's ABI by its suffix, else by the `abi` attribute, else that of `python`."""
    oldest_stable = f"{python.removesuffix('t')}-abi3"
    declared = oldest_stable if declared == "abi3" else declared
    if match := _SUFFIX.search(path):
        return f"cp{match[1]}"
    if path.endswith(".abi3.so") and not declared.endswith("-abi3"):
        return oldest_stable
    return declared or python


def fits_headers(abi: str, headers: str) -> bool:
    """Any Python's headers can give the stable ABI, unless they are of a free-threaded build."""
    return not headers.endswith("t") if abi.endswith("-abi3") else abi == headers


def _minor(abi: str) -> int:
    return int(abi.removeprefix("cp3").removesuffix("-abi3").removesuffix("t"))


def runs_on(abi: str, python: str) -> bool:
    if not abi.endswith("-abi3"):
        return abi == python
    return not python.endswith("t") and _minor(abi) <= _minor(python)
