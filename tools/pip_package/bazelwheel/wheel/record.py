"""RECORD, the list of a wheel's files."""

import base64
import csv
import io
from collections.abc import Iterable


def encoded(digest: bytes) -> str:
    return base64.urlsafe_b64encode(digest).rstrip(b"=").decode()


def text(files: Iterable[tuple[str, str, int]], own_path: str) -> str:
    """Each file is a path, its encoded SHA-256 and its size."""
    buffer = io.StringIO()
    rows = [(path, f"sha256={sha256}", size) for path, sha256, size in files]
    csv.writer(buffer, lineterminator="\n").writerows([*rows, (own_path, "", "")])
    return buffer.getvalue()
