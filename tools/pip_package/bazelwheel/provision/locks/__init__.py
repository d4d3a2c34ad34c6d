"""Lock files: names, versions and hashes, and no URLs. `nox -s generate` writes them."""

from collections.abc import Mapping
from pathlib import Path

from bazelwheel import host

ARCHITECTURES = (host.ARCHITECTURE, "aarch64")


def name(subject: str, architecture: str) -> str:
    return subject if architecture == host.ARCHITECTURE else f"{architecture}-{subject}"


def path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.lock")


def python_versions() -> list[str]:
    return _versions("python")


def bazel_versions() -> list[str]:
    return _versions("bazel")


def _versions(subject: str) -> list[str]:
    locks = Path(__file__).parent.glob(f"{subject}-*.lock")
    return sorted(lock.stem.removeprefix(f"{subject}-") for lock in locks)


def parse_conda(text: str) -> dict[str, str]:
    """Reads lines in the format of sha256sum."""
    return {file: digest for digest, file in map(str.split, text.splitlines())}


def format_conda(packages: Mapping[str, str]) -> str:
    return "".join(f"{digest}  {file}\n" for file, digest in sorted(packages.items()))
