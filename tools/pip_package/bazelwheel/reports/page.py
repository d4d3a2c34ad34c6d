"""The inventory as one HTML file that loads nothing else."""

import base64
import dataclasses
import hashlib
import html
import json
import string
from pathlib import Path

from bazelwheel.reports.inventory import Inventory

_ASSETS = Path(__file__).with_name("assets")


def is_report(file: Path) -> bool:
    """Whether it is an earlier one, and so may be replaced."""
    with file.open("rb") as stream:
        return b'content="bazelwheel inspect"' in stream.read(256)


def render(inventory: Inventory) -> bytes:
    template, style, script = (
        (_ASSETS / f"report.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    page = string.Template(template).substitute(
        title=html.escape(inventory.wheel),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Only a "<" can end a script element early.
        data=json.dumps(dataclasses.asdict(inventory)).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")
