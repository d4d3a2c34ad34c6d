"""Runs the blocks of the manual that are too slow for every change.

bazelwheel is installed from a clone, as the README says. Each test has its own workspace, and stops
its Bazel server at the end.
"""

import re

import pytest

from support import manual
from support.buildbox import remote_server
from support.commands import copy_checkout, require
from support.manual import BLOCKS
from support.manual_projects import append, sample_repository, start_migration
from support.modules import bzlmod_workspace
from support.repositories import Repository
from support.wheels import Wheel
from support.workspace import BAZELRC, cleaned_up, write

pytestmark = pytest.mark.release

ADD = "import demo; print(demo.add(2, 3))"
TOOLS = "extensions.md#other-tools-and-your-own-scripts"
MODULE_BLOCKS = [
    "toolchain.md#bzlmod starlark 1",
    "extensions.md#numpy starlark 1",
    "extensions.md#pybind11 starlark 1",
    "extensions.md#nanobind starlark 1",
    f"{TOOLS} starlark 1",
]
BUILD_BLOCKS = [
    "extensions.md#nanobind starlark 2",
    "extensions.md#type-stubs starlark 1",
    f"{TOOLS} starlark 2",
]
WORKSPACE_BLOCKS = [
    "toolchain.md#workspace starlark 1",
    "toolchain.md#native-dependencies starlark 1",
]

MODULE_USERS = {
    "generators.in": "jinja2\n",
    "snippets/bindings.cc": """
        #include <nanobind/nanobind.h>
        NB_MODULE(_core, module) { module.def("answer", [] { return 42; }); }
    """,
    "snippets/expand.py": """
        import pathlib, sys, jinja2
        template, output = map(pathlib.Path, sys.argv[1:])
        output.write_text(jinja2.Template(template.read_text()).render())
    """,
    "snippets/kernels.c.jinja": "int answer = {{ 6 * 7 }};",
    "headers/BUILD": """
        load("@bazelwheel//tools/pip_package:defs.bzl", "py_extension")
        py_extension(name = "with_numpy", srcs = ["with_numpy.pyx"], deps = ["@numpy"])
        py_extension(name = "with_pybind11", srcs = ["bindings.cc"], deps = ["@pybind11"])
    """,
    "headers/with_numpy.pyx": "cimport numpy\nnumpy.import_array()\n",
    "headers/bindings.cc": "#include <pybind11/pybind11.h>\nPYBIND11_MODULE(with_pybind11, m) {}\n",
}
WORKSPACE_USERS = {
    "native/BUILD": """
        cc_binary(name = "libuser.so", srcs = ["user.c"], deps = ["@dlpack", "@openblas"],
                  linkshared = True, linkopts = ["-Wl,-z,defs"])
    """,
    "native/user.c": """
        #include <cblas.h>
        #include <dlpack/dlpack.h>
        double norm(DLTensor* x) { return scipy_cblas_dnrm2(x->shape[0], x->data, 1); }
    """,
}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return Repository(copy_checkout(tmp_path_factory.mktemp("home") / "clone"))


@pytest.fixture
def terminal(environment, clone):
    return manual.real_terminal(environment, clone.folder)


@pytest.fixture
def demo(terminal, tmp_path):
    terminal.type("bazelwheel init demo", tmp_path)
    with cleaned_up(tmp_path / "demo") as folder:
        yield folder


def with_origin(name, clone):
    """Returns the text of a block, with the local clone in place of the example's git commit."""
    remote = f"file://localhost{clone.folder}"
    text = BLOCKS[name].text.replace("https://example.org/bazelwheel.git", remote)
    assert "example.org" not in text
    return text.replace("COMMIT", clone.git("rev-parse", "HEAD"))


def joined(texts):
    """Joins Starlark snippets. Starlark allows a name to be defined only once in a file."""
    lines = "".join(texts).splitlines(keepends=True)
    return "".join(
        line
        for index, line in enumerate(lines)
        if "use_repo_rule(" not in line or line not in lines[:index]
    )


def python_tags(folder):
    return {Wheel(path).tags.rpartition("-")[0] for path in folder.glob("dist/*.whl")}


def test_every_slow_block_has_a_test():
    snippets = {block.name for block in manual.due("starlark", at_release=True)}
    shell = {block.name for block in manual.due(*manual.SHELL, at_release=True)}

    assert manual.walkthrough_names(at_release=True) <= set(globals())
    # test_cuda.py builds the block of its page.
    assert snippets == {*MODULE_BLOCKS, *BUILD_BLOCKS, *WORKSPACE_BLOCKS, "cuda.md starlark 1"}
    assert snippets | shell == set(manual.AT_RELEASE)


def test_platforms(terminal, demo):
    append(demo / "pyproject.toml", BLOCKS["platforms.md toml 1"].text.partition("\n")[2])

    with terminal.following("platforms.md", at_release=True):
        table = terminal.run("platforms.md console 1", demo).stdout

    def last_cells(lines):
        return [re.split("  +", line)[1:] for line in lines]

    assert last_cells(table.splitlines()) == last_cells(BLOCKS["platforms.md console 1"].output)


def test_readme(terminal, clone):
    with terminal.following("README.md", at_release=True):
        with cleaned_up(clone.folder.with_name("demo")):
            terminal.run("README.md sh 2", clone.folder)
            assert terminal.run("README.md sh 3", clone.folder).stdout.endswith("\n5\n")
        with cleaned_up(clone.folder):
            terminal.run("README.md#this-repository sh 1", clone.folder)

    assert list(clone.folder.glob("dist/axletree-*.whl"))


def test_examples(terminal, clone):
    example = clone.folder / "examples" / "c_extension"
    with terminal.following("examples.md", at_release=True), cleaned_up(example):
        terminal.run("examples.md sh 1", clone.folder)

    assert list(example.glob("dist/*.whl"))


def test_debugging(terminal, demo):
    with terminal.following("debugging.md", at_release=True):
        terminal.run("debugging.md#debug-builds sh 1", demo)
        terminal.run("debugging.md#compile_commandsjson sh 1", demo)
        terminal.run("debugging.md#sanitizers sh 1", demo)

    assert list(demo.glob("dist-dbg/*.whl"))
    assert list(demo.glob("dist-asan/*.whl"))
    assert "src/core.cc" in (demo / "compile_commands.json").read_text()


def test_migrating(terminal, clone, tmp_path):
    folder = tmp_path / "demo"
    testing, switch = "migrating.md#4-test-the-installed-wheel", "migrating.md#6-switch-pip-over"
    with terminal.following("migrating.md", at_release=True), cleaned_up(folder):
        start_migration(terminal, folder, tmp_path / "index")
        terminal.run("migrating.md#2-build sh 1", folder)
        differences = terminal.run("migrating.md#3-compare sh 1", folder).stdout
        append(folder / "BUILD.bazel", BLOCKS[f"{testing} starlark 1"].text)
        terminal.run(f"{testing} sh 1", folder)
        terminal.run("migrating.md#5-release sh 1", folder)

        pyproject = (folder / "pyproject.toml").read_text()
        other_tables = re.sub(r"(?ms)^\[build-system\].*?(?=^\[|\Z)", "", pyproject)
        files = {
            "pyproject.toml": with_origin(f"{switch} toml 1", clone) + other_tables,
            "build_backend/choose_backend.py": BLOCKS[f"{switch} python 1"].text,
        }
        write(folder, files)
        terminal.type("pip install .", folder)

    assert "top_level.txt" in differences
    assert "Modules" not in differences
    assert len(python_tags(folder)) == 5
    assert list(terminal.environment.site_packages.glob("demo-*.dist-info/bazelwheel.json"))


def test_pip(terminal, demo, clone):
    project = (demo / "pyproject.toml").read_text().partition("[project]")[2]
    write(demo, {"pyproject.toml": f"{with_origin('pip.md toml 1', clone)}[project]{project}"})

    with terminal.following("pip.md", at_release=True):
        for name in ("pip.md sh 1", "pip.md sh 2"):
            terminal.run(name, demo)
            assert terminal.environment.output(ADD) == "5"
        assert "1 passed" in terminal.run("pip.md#working-in-the-projects-folder sh 1", demo).stdout


def test_remote(terminal, demo, tmp_path):
    append(demo / "BUILD", BLOCKS["remote.md#what-a-worker-needs starlark 1"].text)
    append(demo / ".bazelrc", "build --extra_execution_platforms=//:remote_worker\n")

    with terminal.following("remote.md", at_release=True), remote_server(tmp_path / "cas") as url:
        log = terminal.run("remote.md sh 1", demo, SERVER=url).stderr

    assert re.search(r"\d+ remote[,.]", log)


def test_review(terminal, tmp_path):
    module = "src/demo/__init__.py"
    files = {module: "from demo._core import add\n\n\ndef subtract(a, b): ...\n"}
    repository = sample_repository(terminal, tmp_path / "demo", files)
    test = (repository.folder / "tests/test_demo.py").read_text().replace("2, 3", "3, 2")
    repository.propose({module: "from demo._core import add\n", "tests/test_demo.py": test})

    with terminal.following("review.md", at_release=True), repository.cleaned_up():
        report = terminal.run("review.md console 1", repository.folder, status=1).stdout

    assert report.splitlines() == BLOCKS["review.md console 1"].output


def test_toolchain(terminal, demo, clone):
    pin = f'local_repository(name = "bazelwheel", path = "{clone.folder}")\n'
    stand_ins = """
load("@bazelwheel//tools/pip_package:deps.bzl", "bazelwheel_offline_stand_ins")
bazelwheel_offline_stand_ins()
"""
    snippets = joined(BLOCKS[name].text for name in WORKSPACE_BLOCKS)
    write(demo, {"WORKSPACE": pin + snippets + stand_ins, ".bazelrc": BAZELRC} | WORKSPACE_USERS)

    with terminal.following("toolchain.md", at_release=True):
        terminal.run("toolchain.md#the-target-python sh 1", demo)
    terminal.type("bazelwheel bazel build //native:all", demo)

    assert python_tags(demo) == {"cp310-cp310", "cp311-abi3", "cp314-cp314t"}


def test_module_snippets(terminal, clone, tmp_path):
    rule_sets = 'bazel_dep(name = "rules_cc")\nbazel_dep(name = "rules_python")\n'
    files = {
        "MODULE.bazel": rule_sets + joined(with_origin(name, clone) for name in MODULE_BLOCKS),
        "snippets/BUILD": joined(BLOCKS[name].text for name in BUILD_BLOCKS),
    }
    # The page gives this command in its text.
    (pin,) = re.findall(r"`(uv pip compile .*?)`", manual.PAGES["extensions.md"].read_text())

    with bzlmod_workspace(tmp_path, "8.7.0") as root:
        write(root, files | MODULE_USERS)
        append(root / "BUILD", 'exports_files(["generators.txt"])\n')
        terminal.type(
            f"{require('uv')}{pin.removeprefix('uv')} generators.in >generators.txt", root
        )
        terminal.type("bazelwheel bazel build //:wheel //snippets:all //headers:all", root)

        assert "def answer() -> int" in (root / "bazel-bin/snippets/_core.pyi").read_text()
        assert (root / "bazel-bin/snippets/kernels.c").read_text() == "int answer = 42;"
