"""The Python in the manual. Each page is one program."""

import re
import sys
from pathlib import Path

import pytest
from programs import run

ROOT = Path(__file__).parents[3]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "runtime" / "README.md", *sorted(ROOT.glob("docs/runtime*.md"))]
    if BLOCK.search(page.read_text())
]


def test_the_pages_are_found():
    assert len(PAGES) >= 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_page_runs_and_prints_what_its_comments_say(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = "".join(BLOCK.findall(page.read_text()))
    printed = run(sys.executable, "-c", program).splitlines()
    assert set(re.findall(r"^ *print\(.*\)  # (Tensor.*)", program, re.MULTILINE)) <= set(printed)
