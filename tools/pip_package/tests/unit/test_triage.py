"""Tests `bazelwheel review --triage-only`, which needs only git, on real repositories."""

import random
from xml.etree import ElementTree

import pytest

from bazelwheel.review import reviewers
from support.commands import bazelwheel
from support.repositories import KEEPER, MESSAGE, Repository, codes

POLICY = "ci/review.toml"
BASE = {
    "src/a.py": "def f(x):\n    # Adds won.\n    if x:\n        x += 1\n    return x\n",
    "src/a.c": 'const char* s = "a b";\n',
    "src/m.h": "#define SQUARE(x) x * x\n/* Won. */\n",
    "run.sh": "rm -r build\n",
    "tests/test_a.py": "",
    "docs/guide.md": "Title\n",
    "CONTRIBUTORS": "# author@example.org\nSomeone <else@example.org>\n",
}
GOOD = {"src/a.py": "def f(x):\n    return x + 2\n", "tests/test_a.py": "assert True\n"}
SIGNED = f"{MESSAGE}\n\nSigned-off-by: New Author <Author@example.org>"
NOISE = random.Random(0).randbytes(1_100_000)


def edited(name, old, new):
    return {name: BASE[name].replace(old, new)}


# Each case has the expected codes, the policy and the changed files. The commit's message and
# author may follow.
CASES = {
    "good": ([], "", GOOD),
    "docs": ([], "", {"docs/guide.md": "Title\n=======\n"}),
    "short": (["description"], "", GOOD, "fix\n\nChange-Id: I0123456789abcdef"),
    "unfinished": (["description"], "", GOOD, f"WIP: {MESSAGE}"),
    "a subject like a trailer": ([], "", GOOD, "pip-package: keep the order of members"),
    "Chinese": ([], "", GOOD, "修复解析错误"),
    "unsigned": (["sign-off"], "sign-off = true", GOOD),
    "signed": ([], "sign-off = true", GOOD, SIGNED),
    "signed by another": (["sign-off"], "sign-off = true", GOOD, SIGNED.replace("<Author", "<x")),
    "a stranger": (["sign-off"], 'contributors = "CONTRIBUTORS"', GOOD, SIGNED),
    "a contributor": ([], 'contributors = "CONTRIBUTORS"', GOOD, MESSAGE, "E <else@example.org>"),
    "untested": (["tests-missing"], "", {"src/a.py": "x = 1\n", "tests/test_a.py": None}),
    "excused": ([], "", {"src/a.py": "x = 1\n"}, f"{MESSAGE}\n\nNo-Tests: only moves code"),
    "a comment": ([], "", edited("src/a.py", "won", "one")),
    "a block comment": ([], "", edited("src/m.h", "Won", "One")),
    "a docstring": ([], "", edited("src/a.py", "# Adds won.", '"""Adds one."""')),
    "space in a macro": (["tests-missing"], "", edited("src/m.h", "E(", "E (")),
    "a line break in a script": ([], "", edited("run.sh", "-r ", "-r\n")),
    "hidden code": (["tests-missing"], "", {".gitattributes": "* -diff", "src/a.py": "x = 1"}),
    "a binary called text": (["large-binary"], "", {".gitattributes": "* diff", "x": NOISE}),
    "a typo": (["cosmetic"], "typo-lines = 1", edited("src/a.py", "won", "one")),
    "spacing": (["cosmetic"], "", edited("src/a.c", " = ", "=\r\n")),
    "indentation": (["tests-missing"], "", edited("src/a.py", "    return", "        return")),
    "space in a string": (["tests-missing"], "", edited("src/a.c", "a b", "ab")),
    "no header": (["license-header"], 'license-header = "SPDX"', GOOD | {"src/b.c": "int b;"}),
    "a header": ([], 'license-header = "SPDX"', GOOD | {"b.c": "\ufeff// SPDX\r\n", "c.py": ""}),
    "a large binary": (["large-binary"], "", {"data.bin": NOISE}),
    "a large text": ([], "", {"data.txt": "line\n" * 1_000_000}),
    "a conflict": (["conflict-marker"], "", {"x.txt": "a\r\n<<<<<<< HEAD\r\n"}),
    "a hidden conflict": (["conflict-marker"], "", {".gitattributes": "* -diff", "x": ">>>>>>> b"}),
    "case": (["case-collision"], "", {"docs/Guide.md": "other"}),
    "a folder's case": (["case-collision"], "", {"Docs/other.md": "other"}),
    "a rename of case": ([], "", {"docs/guide.md": None, "docs/Guide.md": "Title\n"}),
    "turned off": ([], 'checks = { cosmetic = "off" }', edited("src/a.c", " = ", "=")),
    "a change that loosens the policy": (["description"], "", {POLICY: "min-description = 0"}, "x"),
    "empty": (["empty-change"], "", {}),
}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo", BASE)


@pytest.mark.parametrize("case", CASES)
def test_each_check(tmp_path, case):
    expected, policy, *change = CASES[case]
    report = Repository(tmp_path, BASE | {POLICY: policy}).propose(*change).triage()

    assert codes(report) == expected
    assert report["verdict"] == ("changes-requested" if expected else "ready")


def test_a_good_change_with_no_policy(repository):
    assert repository.propose(GOOD).triage() == {
        "verdict": "ready",
        "labels": ["size/XS", "component/src", "component/tests"],
        "reviewers": ["keeper@example.org"],
        "findings": [],
    }


def test_the_latest_policy_of_the_base_can_reject_a_change(repository):
    repository.propose({"data.bin": NOISE}).git("checkout", "main")
    policy = 'checks = { large-binary = "reject" }\ncomponents = { data = ["*.bin"] }'
    repository.commit({POLICY: f"\ufeff{policy}".replace("\n", "\r\n")}).git("checkout", "change")
    report = repository.triage()

    assert (report["verdict"], report["reviewers"]) == ("rejected", [])
    assert report["labels"] == ["size/XS", "component/data"]


def test_owners_come_from_the_base_and_history_fills_in(repository):
    owners = "* @unused\n/src/ @New-Author @org/core\n/tests/ author@example.org\n!x @y\n"
    repository.commit({".github/CODEOWNERS": owners, "CODEOWNERS": "* @shadowed"}, author=KEEPER)
    for author in (
        "B <1+helper@users.noreply.github.com>",
        "x[bot] <b@example.org>",
        "New Author <n@x.org>",
    ):
        repository.commit({"tests/test_a.py": f"# {author}"}, author=author)
    report = repository.propose(GOOD | {"src/CODEOWNERS": "* @mine"}).triage()

    assert report["reviewers"] == ["@org/core", "@helper"]
    assert [(f["code"], f["line"]) for f in report["findings"]] == [("codeowners", 4)]


def test_the_author_is_not_asked_under_a_mapped_name(repository):
    repository.commit({".mailmap": f"{KEEPER} <author@example.org>\n"}, author=KEEPER)

    assert repository.propose(GOOD).triage()["reviewers"] == []


def test_a_conflict_with_what_the_base_has_gained(repository):
    repository.propose(GOOD).git("checkout", "main")
    repository.commit({"src/a.py": "y = 1\n"}).git("checkout", "change")

    (finding,) = repository.triage()["findings"]
    assert (finding["code"], finding["path"]) == ("base-conflict", "src/a.py")


@pytest.mark.parametrize(
    "line", ['license-header = "a{99999999999999999999}"', r'contributors = "a\u0000"']
)
def test_a_bad_policy(repository, line):
    assert "It must be" in repository.commit({POLICY: line}).attempt("--triage-only").stderr


def test_reports_go_through_links_and_into_devices(repository, tmp_path):
    (tmp_path / "link").symlink_to("out.xml")
    files = ["--markdown=/dev/stdout", "--junit", tmp_path / "link"]

    assert "### Ready" in repository.propose(GOOD).attempt("--triage-only", *files).stdout
    assert "<testsuites>" in (tmp_path / "out.xml").read_text()


@pytest.mark.parametrize(
    ("pattern", "owned", "unowned"),
    [
        ("*.js", "a.js x/y/a.js", "a.jsx a.JS"),
        ("/build/logs/", "build/logs/a build/logs/x/a", "x/build/logs/a build/logs"),
        ("docs/*", "docs/a.md", "docs/x/a.md x/docs/a.md"),
        ("apps/", "apps/a x/apps/y/a", "apps myapps/a"),
        ("**/logs", "logs/a x/y/logs/z/a logs", "blogs/a"),
        ("/a/**/b?", "a/b1 a/x/y/b2/c", "a/b x/a/b1"),
        ("a/**", "a/x a/x/y", "a"),
        ("[ab].c", "[ab].c", "a.c"),
    ],
)
def test_patterns_as_github_documents_them(pattern, owned, unowned):
    owners = reviewers.parse_codeowners(f"{pattern} @o #remark", "CODEOWNERS")

    assert [path for path in f"{owned} {unowned}".split() if owners.of(path)] == owned.split()


def test_the_last_rule_wins_even_with_no_owner():
    owners = reviewers.parse_codeowners("/apps/ @a\n/apps/github\n/my\\ notes @b", "CODEOWNERS")

    assert list(map(owners.of, ["apps/x", "apps/github/x", "my notes"])) == [["@a"], [], ["@b"]]


def test_a_dirty_tree_is_noted_and_left_alone(repository):
    (repository.propose(GOOD).folder / "src/a.py").write_text("<<<<<<< mine")
    report = repository.triage()

    assert (report["verdict"], codes(report)) == ("ready", ["uncommitted"])


def test_each_wrong_use_gets_a_clear_error(repository, tmp_path):
    repository.commit({POLICY: "sign-of = true"}).propose(GOOD)
    shallow = tmp_path / "shallow"
    repository.git("clone", "--depth=1", "--no-single-branch", repository.folder.as_uri(), shallow)
    options = {"check": False, "env": {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}}
    results = {
        "--all: is not a commit": repository.attempt(base="--all"),
        "pyproject.toml: is not committed": repository.attempt(),
        "Did you mean sign-off?": repository.attempt("--triage-only"),
        "other.toml of the base": repository.attempt("--triage-only", "--policy=other.toml"),
        "Did you mean origin/main?": bazelwheel("review", shallow, "--base=main", **options),
        "git fetch --unshallow": bazelwheel("review", shallow, "--base=origin/main", **options),
        "is not in a git repository": bazelwheel("review", tmp_path, "--base=main", **options),
    }

    for message, result in results.items():
        assert message in result.stderr
        assert result.returncode
        assert "Traceback" not in result.stderr


def test_file_names_are_escaped_in_every_report_format(repository, tmp_path):
    name = "a`,b:%0A\n::error::<b>@everyone\x1b\udcff/x"
    repository.propose({name: "<<<<<<< x"})
    files = ["--markdown", tmp_path / "out.md", "--junit", tmp_path / "out.xml"]
    result = repository.attempt("--triage-only", "--annotations", *files)
    shown = r"a`,b:%0A\n::error::<b>@everyone\x1b\udcff/x"

    assert f"error[conflict-marker]: {shown}:1: " in result.stdout
    assert f"`` {shown}:1 ``" in (tmp_path / "out.md").read_text()
    assert ElementTree.parse(tmp_path / "out.xml").find("*/*[failure]").get("name") == f"{shown}:1"
    stop, _, resume, annotation = result.stderr.splitlines()
    assert resume == f"::{stop.removeprefix('::stop-commands::')}::"
    assert annotation.startswith(r"::error file=a`%2Cb%3A%250A\n%3A%3Aerror%3A%3A<b>")
    assert repository.triage()["findings"][0]["path"] == name

    repository.propose({"##[error]x": "<<<<<<< x"})
    assert "##[" not in repository.attempt("--triage-only").stdout
    assert "##[" not in repository.attempt("--triage-only", "--json").stdout
