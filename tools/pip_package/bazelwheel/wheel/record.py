"""Writes RECORD, the file that lists a wheel's files with their hashes and sizes."""

import base64
import csv
import io
from collections.abc import Iterable


def encoded(digest: bytes) -> str:
    """Returns a digest as RECORD spells it: in URL-safe base64, without padding."""
    return base64.urlsafe_b64encode(digest).rstrip(b"=").decode()


def text(files: Iterable[tuple[str, str, int]], own_path: str) -> str:
    """Returns the contents of the RECORD file that will be stored at `own_path`.

    Each of `files` is a path, its encoded SHA-256 and its size.
    """
    buffer = io.StringIO()
    rows = [(path, f"sha256={sha256}", size) for path, sha256, size in files]
    csv.writer(buffer, lineterminator="\n").writerows([*rows, (own_path, "", "")])
    return buffer.getvalue()
