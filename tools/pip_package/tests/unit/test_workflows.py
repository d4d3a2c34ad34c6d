"""Tests this repository's workflows and those that `init` writes, running scripts in bash."""

import json
import re
import shlex
import sys
import textwrap
import tomllib

import pytest

from bazelwheel.scaffold import init, pin
from bazelwheel.scaffold.workflows import add
from support import gh
from support.commands import CHECKOUT, bazelwheel, require, run
from support.forging import forge
from support.github import GitHub
from support.repositories import Repository
from support.servers import serving
from support.wheels import Wheel
from support.workspace import write

ORIGIN = f"git+https://example.org/bazelwheel.git@{'a' * 40}"
NAMES = {"full-tests", "nightly", "pull-request", "release", "route", "route-daily"}
OURS = CHECKOUT / ".github" / "workflows"


@pytest.fixture(scope="module")
def from_init(tmp_path_factory):
    top = Repository(tmp_path_factory.mktemp("repository")).folder
    bazelwheel("init", top / "my: 'project'", "--ci=github", "--origin", ORIGIN)
    return top / ".github" / "workflows"


@pytest.fixture(params=["ours", "from init"])
def folder(request, from_init):
    return OURS if request.param == "ours" else from_init


@pytest.fixture
def workflows(folder):
    found = {file.stem: file.read_text() for file in folder.iterdir()}
    assert found.keys() == NAMES
    return found


def triggers(text):
    return set(re.findall(r"(?m)^  (\w+):", re.search(r"(?ms)^on:\n(.*?)\n\n", text)[1]))


def first_script(file):
    """Returns the first multi-line `run` script of a workflow."""
    return textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", file.read_text())[1])


def shell(text, **options):
    """Runs a script with the options that GitHub gives to `shell: bash`."""
    return run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", text, **options)


def test_actionlint_accepts_them(folder):
    run(require("actionlint"), "-shellcheck", require("shellcheck"), *folder.iterdir())


def test_code_from_a_pull_request_never_meets_a_token_that_can_write(workflows):
    for name, text in workflows.items():
        assert "\npermissions:\n" in text
        assert "pull_request_target" not in text
        assert not re.search(r"(?m)^( +)(- )?run:(.*\n\1   )*.*\$\{\{", text)
        if any(trigger.startswith("pull_request") for trigger in triggers(text)):
            assert not re.search(r": write|secrets\.", text)
            assert "github.token" not in text.partition("actions/checkout")[2]
        elif ": write" in text:
            assert not re.search(r"(?m)[ {](ref|repository):", text), name
    # A push runs the code of its own branch, which could be that of a pull request.
    guard = "\n    if: github.ref_name == github.event.repository.default_branch\n"
    assert guard in workflows["route"]


def test_an_idle_repository_loses_only_its_scheduled_runs(workflows):
    scheduled = {name for name, text in workflows.items() if "schedule" in triggers(text)}

    assert scheduled == {"nightly", "route-daily"}
    for name in scheduled:
        assert triggers(workflows[name]) <= {"schedule", "workflow_dispatch"}


def test_no_event_replaces_the_run_of_a_required_check_with_one_that_lacks_it(workflows):
    assert triggers(workflows["pull-request"]) == {"pull_request"}
    assert not re.search(r"(?m)^    (if|name):", workflows["pull-request"])
    assert triggers(workflows["full-tests"]) == {"pull_request_review"}


def test_routing_follows_every_kind_of_check(workflows):
    checking = [workflows["pull-request"], workflows["full-tests"]]
    names = [re.search(r"(?m)^name: (.*)", text)[1] for text in checking]

    assert f"workflows: [{', '.join(names)}]" in workflows["route"]
    assert triggers(workflows["route"]) == {"workflow_run", "check_suite", "status", "push"}


@pytest.fixture(scope="module")
def plan(from_init, tmp_path_factory):
    """Returns a function that runs the planning script of `full-tests` against a fake GitHub.

    The function returns the script's exit status and what it wrote to GITHUB_OUTPUT.
    """
    require("jq")
    text = first_script(OURS / "full-tests.yml")
    assert text == first_script(from_init / "full-tests.yml")
    stand_in = f'gh() {{ {shlex.join([sys.executable, "-P", gh.__file__])} "$@"; }}\n'
    github = GitHub()

    def attempt(state, reviews, conclusions, token="secret"):
        github.reviews = [
            {"id": number, "state": decision, "commit_id": commit}
            for number, (decision, commit) in enumerate(reviews)
        ]
        # The ids go from 9 to 10 to catch a textual sort, and the newest run is of another check.
        checks = [*(("full-tests", each) for each in conclusions), ("review", "success")]
        github.check_runs = [
            {"id": number, "name": name, "head_sha": "head", "conclusion": conclusion}
            for number, (name, conclusion) in enumerate(checks, 9)
        ][::-1]
        output = tmp_path_factory.mktemp("plan") / "output"
        output.touch()
        runner = {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "o/r", "GITHUB_OUTPUT": str(output)}
        step = {"GH_TOKEN": token, "HEAD": "head", "NUMBER": "7", "STATE": state}
        result = shell(stand_in + text, env=runner | step, check=False)
        return result.returncode, output.read_text()

    with serving(github.respond) as url:
        yield attempt


APPROVAL, COMMENT = ("APPROVED", "head"), ("COMMENTED", "head")


@pytest.mark.parametrize(
    ("state", "reviews", "conclusions", "output"),
    [
        ("approved", [APPROVAL, APPROVAL], ["success"], "tests=run\n"),
        ("commented", [COMMENT, COMMENT, APPROVAL], ["failure", "success"], "tests=passed\n"),
        ("commented", [APPROVAL, COMMENT], ["success", "failure"], "tests=run\n"),
        ("commented", [APPROVAL, COMMENT], [], "tests=run\n"),
        ("commented", [("APPROVED", "old"), COMMENT], [], ""),
        ("dismissed", [("DISMISSED", "head")], ["success"], ""),
    ],
)
def test_what_a_review_does_to_the_full_tests(plan, state, reviews, conclusions, output):
    assert plan(state, reviews, conclusions) == (0, output)


def test_a_plan_that_cannot_ask_github_passes_nothing(plan):
    assert plan("commented", [APPROVAL], ["success"], token="expired") == (1, "")


def test_each_of_our_projects_is_published_alone_from_its_own_environment(tmp_path):
    runtime, release = CHECKOUT / "runtime", OURS / "release.yml"
    files = [runtime / "pyproject.toml", *sorted(runtime.glob("plugins/*/pyproject.toml"))]
    projects = [tomllib.loads(file.read_text())["project"]["name"] for file in files]
    assert f"project: [{', '.join(projects)}]" in release.read_text()
    assert "environment: pypi-${{ matrix.project }}\n" in release.read_text()

    endings = ("1.0.tar.gz", "1.0-py3-none-manylinux_2_28_x86_64.whl")
    own = {name: {f"{name.replace('-', '_')}-{end}" for end in endings} for name in projects}
    for name in projects:
        write(tmp_path / name / "built", dict.fromkeys(set().union(*own.values()), ""))
        shell(first_script(release), cwd=tmp_path / name, env={"PROJECT": name})
        assert {file.name for file in (tmp_path / name / "dist").iterdir()} == own[name]


def add_workflows(project, table="", files=None):
    write(project, {".git/HEAD": "", "pyproject.toml": f"[project]\n{table}\n", **(files or {})})
    outcome = init.Outcome()
    add(outcome, project, pin.parse(ORIGIN))
    return {file.stem: file.read_text() for file in outcome.written}


def test_a_release_tests_each_wheel_on_its_own_system(from_init, tmp_path):
    expected = {
        "cp310-cp310-manylinux2014_aarch64.manylinux_2_17_aarch64": ("3.10", "ubuntu-24.04-arm"),
        "cp311-abi3-win_amd64": ("3.13", "windows-latest"),
        "cp312-cp312-macosx_11_0_x86_64": ("3.12", "macos-15-intel"),
        "cp314-cp314t-macosx_11_0_arm64": ("3.14t", "macos-latest"),
        "py3-none-musllinux_1_2_x86_64": ("3", "ubuntu-latest"),
    }
    for tags in expected:
        forge(tmp_path / "dist", tag=tags, metadata="Requires-Python: >=3.13\n" * ("abi3" in tags))
    script = first_script(from_init / "release.yml")
    run(sys.executable, "-c", script, cwd=tmp_path, env={"GITHUB_OUTPUT": "output"})

    assert json.loads((tmp_path / "output").read_text().removeprefix("wheels=")) == [
        {"wheel": f"demo-1.0-{tags}.whl", "python": python, "runner": runner}
        for tags, (python, runner) in expected.items()
    ]


@pytest.mark.parametrize(("source", "status"), [("", 0), ("import lost", 1)])
def test_a_release_imports_the_installed_wheel(from_init, tmp_path, environment, source, status):
    text = (from_init / "release.yml").read_text()
    script = textwrap.dedent(re.search(r"(?s)TEST: \|\n(.*?)\n    steps:", text)[1])
    wheel = Wheel(forge(tmp_path, {"demo/__init__.py": source}))
    environment.install(wheel)
    variables = {
        "PATH": f"{environment.python.parent}:/bin",
        "PROJECT": ".",
        "WHEEL": str(wheel.path),
    }
    installing, _, rest = script.partition("\n")

    assert "pip install" in installing
    assert run("sh", "-ec", rest, cwd=tmp_path, env=variables, check=False).returncode == status


def test_work_that_existing_workflows_do_is_not_added_again(tmp_path):
    existing = {
        ".github/workflows/pull-request.yml": "on:\n  pull_request:\n  pull_request_review:\n",
        ".github/workflows/route.yml": "on:\n  workflow_run:\n  schedule:\n",
    }

    assert add_workflows(tmp_path, files=existing).keys() == {"nightly", "release"}
