"""Pins the place from which a project gets bazelwheel, for both pip and Bazel.

bazelwheel is not on PyPI, so a requirement on its bare name could install a stranger's package.
"""

import base64
import dataclasses
import hashlib
import importlib.metadata
import json
import re
import urllib.parse
from pathlib import Path

from bazelwheel.errors import UsageError

_REMEDY = (
    "Pass --origin with git+URL@COMMIT, the path of bazelwheel's wheel or checkout, or the wheel's"
    " URL ending in #sha256=HASH."
)
_REPOSITORY_RULES = "@bazel_tools//tools/build_defs/repo"


@dataclasses.dataclass(frozen=True)
class Origin:
    """One copy of bazelwheel, in the three notations that a project needs."""

    url: str
    """The URL for a requirement of the form `bazelwheel @ URL`."""
    pin: str
    """The Starlark that declares the repository in WORKSPACE."""
    override: str
    """The Starlark that overrides the module in MODULE.bazel."""


def installed() -> Origin:
    """Returns the origin of the running bazelwheel, from its direct_url.json (PEP 610)."""
    try:
        record = importlib.metadata.distribution("bazelwheel").read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        record = None
    if record is None:
        raise UsageError("this bazelwheel", "has no record of where it was installed from", _REMEDY)
    direct = json.loads(record)
    if version_control := direct.get("vcs_info"):
        return parse(f"{version_control['vcs']}+{direct['url']}@{version_control['commit_id']}")
    digest = direct.get("archive_info", {}).get("hashes", {}).get("sha256")
    return parse(direct["url"].partition("#")[0] + (f"#sha256={digest}" if digest else ""))


def parse(text: str) -> Origin:
    """Returns the origin for a value of --origin: a git URL, a wheel or a checkout."""
    if text.startswith("git+"):
        return _git_origin(text)
    url, _, digest = text.partition("#sha256=")
    if url.startswith(("http://", "https://")):
        return _wheel_origin(url, digest)
    local = re.fullmatch(r"file://[^/]*(/.*)", url)
    path = Path(urllib.parse.unquote(local[1]) if local else url).resolve()
    if (path / "tools" / "pip_package" / "defs.bzl").is_file():
        pin = _call("local_repository", path=str(path))
        override = _override("local_path", path=str(path))
        return Origin(path.as_uri(), pin, override)
    if path.is_file():
        return _wheel_origin(path.as_uri(), digest or hashlib.sha256(path.read_bytes()).hexdigest())
    raise UsageError(text, "is not a wheel or a checkout of bazelwheel", _REMEDY)


def _git_origin(url: str) -> Origin:
    match = re.fullmatch(r"git\+(\w+://\S+)@([0-9a-f]{40})", url)
    if not match:
        raise UsageError(url, "does not end in a full commit hash", _REMEDY)
    rule = _call("git_repository", commit=match[2], remote=match[1])
    # pip before 24.1 refuses a requirement whose URL has no host.
    url = url.replace("git+file:///", "git+file://localhost/", 1)
    pin = f'load("{_REPOSITORY_RULES}:git.bzl", "git_repository")\n\n{rule}'
    return Origin(url, pin, _override("git", commit=match[2], remote=match[1]))


def _wheel_origin(url: str, digest: str) -> Origin:
    if not url.endswith(".whl") or not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise UsageError(url, "is not a wheel with a known SHA-256", _REMEDY)
    rule = _call(
        "http_archive", sha256=digest, strip_prefix="bazelwheel/repository", type="zip", url=url
    )
    pin = f'load("{_REPOSITORY_RULES}:http.bzl", "http_archive")\n\n{rule}'
    integrity = f"sha256-{base64.b64encode(bytes.fromhex(digest)).decode()}"
    override = _override(
        "archive", integrity=integrity, strip_prefix="bazelwheel/repository", urls=[url]
    )
    return Origin(f"{url}#sha256={digest}", pin, override)


def _override(kind: str, **attributes: object) -> str:
    return _call(f"{kind}_override", "module_name", **attributes)


def _call(rule: str, name_key: str = "name", /, **attributes: object) -> str:
    pairs = {name_key: "bazelwheel", **attributes}.items()
    lines = (f"    {key} = {json.dumps(value, ensure_ascii=False)},\n" for key, value in pairs)
    return f"{rule}(\n{''.join(lines)})\n"
