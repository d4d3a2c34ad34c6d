"""RECORD against the archive."""

import csv
import hashlib
import io
from collections.abc import Iterator

from bazelwheel.checks.findings import Finding, error
from bazelwheel.reading import members
from bazelwheel.reading.wheel import Wheel
from bazelwheel.wheel.record import encoded

# The wheel specification asks for SHA-256 or better.
_OTHER_ALGORITHMS = ("sha384", "sha512", "sha3_256", "sha3_384", "sha3_512", "blake2b", "blake2s")


def check(wheel: Wheel) -> Iterator[Finding]:
    own = f"{wheel.dist_info}/RECORD"
    if (data := wheel.read(own)) is None:
        yield error("record-missing", own, "is absent, damaged or larger than 32 MiB")
        return
    try:
        rows = csv.reader(io.StringIO(data.decode(), newline=""))
        listed = {path.replace("\\", "/"): rest for path, *rest in rows}
    except (csv.Error, ValueError) as problem:
        yield error("record-missing", own, f"is not CSV in UTF-8 with no empty line ({problem})")
        return
    for path in sorted(listed.keys() - wheel.by_path.keys()):
        yield error("record-mismatch", path, "is in RECORD, and not in the archive")
    for path, member in wheel.by_path.items():
        if path not in listed and path not in (f"{own}.jws", f"{own}.p7s"):
            yield error("record-mismatch", path, "is not in RECORD")
        elif path in listed and path != own and (cause := _mismatch(wheel, member, listed[path])):
            yield error("record-mismatch", path, cause)


def _mismatch(wheel: Wheel, member: members.Member, fields: list[str]) -> str | None:
    if len(fields) != 2:
        return "has a line in RECORD that is not path, hash and size"
    (algorithm, _, claimed), size = fields[0].partition("="), fields[1]
    if size and size != str(member.size):
        return f"has {member.size} bytes, and RECORD says {size}"
    if algorithm not in ("sha256", *_OTHER_ALGORITHMS):
        return "has no hash in RECORD, or one weaker than SHA-256"
    if member.sha256 and _digest(wheel, member, algorithm) != claimed.rstrip("="):
        return "has not the hash that RECORD gives"
    return None


def _digest(wheel: Wheel, member: members.Member, algorithm: str) -> str:
    if algorithm == "sha256":
        return member.sha256
    digest = hashlib.new(algorithm)
    for chunk in wheel.archive.chunks(member.entry):
        digest.update(chunk)
    return encoded(digest.digest())
