"""Tests PyPI's rules for metadata, on this Python and on the small one that actions run on."""

import json
from pathlib import Path

import pytest

import bazelwheel
from bazelwheel.wheel import upload_rules
from support.commands import PROVISIONER, run

HEAD = "Metadata-Version: 2.4\nName: demo\nVersion: 1\n"
MARKDOWN = "Description-Content-Type: text/markdown; variant=GFM\n"
RICH_TEXT = """
Title
=====

"Quoted" :math:`x^2`, |logo| and a note [#]_.

.. |logo| image:: https://example.org/logo.svg
   :width: 10.5em
.. [#] Write to a@example.org about :pep:`8`.
.. contents::
.. code:: c++

   int main() {}

.. csv-table::
   :class: language-de

   "a", 2
"""
VERDICTS = {
    "": [],
    RICH_TEXT: [],
    "\nUNKNOWN\n\n": [],
    f"{MARKDOWN}\n# Title\n```python\nx = 1\n```\n```no-such-language\nx\n```": [],
    "Description-Content-Type: text/plain\n\n\n": [],
    "Home-page: UNKNOWN\nClassifier: UNKNOWN\nLicense: UNKNOWN\nLicense-Expression: MIT": [],
    "Project-URL: Home, https://example.org:8080/模型?a=b c": [],
    "Author-email: Zoë <zoe@bücher.example.org>\nClassifier: Typing :: Typed": [],
    "\n\n": ["error description"],
    "\n.. only a comment": ["error description"],
    "\n.. include:: /etc/hostname": ["error description"],
    f"{MARKDOWN}\n\n": ["error description"],
    f"{MARKDOWN}\n[unused]: https://example.org\n": ["error description"],
    "Project-URL: Home, https://example.com:99999": ["error metadata-invalid"],
    "Project-URL: Home,": ["error metadata-invalid"],
    "Download-URL: example.org/a.whl": ["error metadata-invalid"],
    "Home-page: ftp://example.org": ["error metadata-invalid"],
    "Author-email: a@localhost": ["error metadata-invalid"],
    "Author-email: A <a@localhost>, B <b@example.org>": ["warning metadata-invalid"],
    "Summary: one\nSummary: two\nClassifier: No": ["error metadata-invalid", "error classifier"],
    "Obsoletes-Dist: a @ https://example.org/a.whl": ["error requirement-url"],
    "Provides-Dist: a b": ["error metadata-invalid"],
}


def faults(text):
    return list(upload_rules.faults(text.encode()))


@pytest.mark.parametrize("fields", VERDICTS)
def test_verdicts(fields):
    found = [
        f"{'error' if each.breaks else 'warning'} {each.code}" for each in faults(HEAD + fields)
    ]

    assert found == VERDICTS[fields]


def test_what_depends_on_the_version_of_the_format():
    assert not faults(HEAD.replace("2.4", "2.1") + "License-File: ../LICENSE")
    assert faults(HEAD + "License-File: ../LICENSE")
    assert "too new for PyPI" in faults(HEAD.replace("2.4", "2.6"))[0].cause


def test_the_settings_of_a_local_docutils_are_ignored(tmp_path, monkeypatch):
    (tmp_path / "docutils.conf").write_text("[general]\nhalt_level: 5\n")
    monkeypatch.chdir(tmp_path)

    assert faults(HEAD + "\nA `link`_ to nowhere")


def test_actions_reach_the_same_verdicts():
    tools = PROVISIONER.packaging_tools()
    texts = [HEAD + fields for fields in VERDICTS]
    program = """if True:
        import json, sys
        from bazelwheel.wheel.upload_rules import faults
        print(json.dumps([list(faults(text.encode())) for text in json.load(sys.stdin)]))
    """
    path = f"{tools / 'packages'}:{Path(bazelwheel.__file__).parents[1]}"
    command = [tools / "bin/python", "-S", "-B", "-P", "-Xutf8", "-c", program]

    result = run(*command, input=json.dumps(texts), env={"PYTHONPATH": path})

    assert json.loads(result.stdout) == [list(map(list, faults(text))) for text in texts]
    assert not result.stderr
