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

    `modules` maps paths to their ABI where py_extension gave one. `declared` is the rule's `abi`
    attribute and `target` the target interpreter's ABI, such as "cp312".
    """
    oldest_stable = f"{target.removesuffix('t')}-abi3"
    declared = oldest_stable if declared == "abi3" else declared
    if declared and not _ABI.fullmatch(declared):
        raise BazelwheelError(
            f'abi = "{declared}"', "is not an ABI", 'Write it like "abi3", "cp39-abi3" or "cp312".'
        )
    stable = declared if declared.endswith("-abi3") else oldest_stable
    abis = {
        abi or _from_suffix(path, stable) or declared or target: path
        for path, abi in modules.items()
    }
    if not abis:
        return "py3", "none"
    narrowest = max(abis, key=lambda abi: (not abi.endswith("-abi3"), _minor(abi)))
    for abi, path in abis.items():
        if not _runs_on(abi, narrowest):
            raise BazelwheelError(
                path,
                f"is built for {abi}, and {abis[narrowest]} for {narrowest}",
                "Build all modules for one Python, or correct the `abi` attribute.",
            )
    return f"cp3{_minor(narrowest)}", narrowest.rpartition("-")[2]


def _from_suffix(path: str, stable: str) -> str | None:
    if match := _SUFFIX.search(path):
        return f"cp{match[1]}"
    return stable if path.endswith(".abi3.so") else None


def _minor(abi: str) -> int:
    return int(abi.removeprefix("cp3").removesuffix("-abi3").removesuffix("t"))


def _runs_on(abi: str, python: str) -> bool:
    if not abi.endswith("-abi3"):
        return abi == python
    return not python.endswith("t") and _minor(abi) <= _minor(python)
