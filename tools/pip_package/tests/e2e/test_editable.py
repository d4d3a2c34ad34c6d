"""Editable installs."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.commands import module, run
from support.workspace import write

TARGETS = """
    cc_library(name = "value", srcs = ["value.c", "value.h"])
    cc_shared_library(name = "shared", deps = [":value"])
    py_extension(name = "src/pkg/ext", srcs = ["//common:module.c"], deps = [":value"],
                 dynamic_deps = [":shared"])
    genrule(name = "copy", srcs = ["src/pkg/original.py"], outs = ["src/pkg/copied.py"],
            cmd = "cp $< $@")
    py_library(name = "python", srcs = glob(["src/**/*.py"]) + [":copy"], imports = ["src"],
               data = ["src/pkg/py.typed", "src/pkg.pth"], deps = [":src/pkg/ext"])
"""
WHEEL = """deps = [":python"],
    data_files = {"tool": "scripts/", "value.h": "headers/", "src/pkg/original.py": "data/share/"}
"""
FILES = {
    "tool": "#!python\nimport pkg.ext; print(pkg.ext.value())\n",
    "value.h": "#define RESULT 1",
    "value.c": '#include "value.h"\nint value(void) { return RESULT; }',
    "src/pkg/__init__.py": "NAME: str = 'old'\n",
    "src/pkg/original.py": "NUMBER = 1\n",
    "src/pkg/py.typed": "",
    "src/pkg.pth": "import sys; sys.started_by = 'pkg.pth'",
}
VALUE = "import pkg.ext; print(pkg.ext.value())"
NO_BAZEL = {"BAZELWHEEL_BAZEL": "false"}


@pytest.fixture
def installed(project, environment):
    project.define(TARGETS, WHEEL, FILES)
    return environment.install(project.editable())


def test_python_edits_are_live_and_start_no_bazel(project, installed):
    # As an editor saves: a new file, a backup, and a rename.
    write(project.folder, {"src/pkg/.new": "NAME: str = 'newer'\n", "src/pkg/__init__.py~": ""})
    (project.folder / "src/pkg/.new").replace(project.folder / "src/pkg/__init__.py")

    assert installed.output(f"{VALUE}; print(pkg.NAME)", env=NO_BAZEL) == "1\nnewer"
    assert installed.output("import sys; print(sys.started_by)") == "pkg.pth"
    beside_sources = run(installed.python, "-c", VALUE, cwd=project.folder / "src", env=NO_BAZEL)
    assert beside_sources.stdout == "1\n"
    options = ["--cache-dir=/dev/null", f"--python-executable={installed.python}"]
    checked = module(
        "mypy", *options, "-c", "import pkg; reveal_type(pkg.NAME)", cwd=installed.folder
    )
    assert 'str"' in checked.stdout


def test_other_edits_are_built_on_the_next_import(project, installed):
    write(project.folder, {"value.h": "#define RESULT 2"})
    assert installed.output(VALUE, env={"BAZELWHEEL_REBUILD": "0"}) == "1"
    assert installed.output("import json; print('unrelated')", env=NO_BAZEL) == "unrelated"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(installed.output, [VALUE] * 4)) == ["2"] * 4

    assert run(installed.folder / "bin/tool").stdout == "2\n"

    write(project.folder, {"src/pkg/original.py": "NUMBER = 22\n"})
    assert installed.output("import pkg.copied; print(pkg.copied.NUMBER)") == "22"
    # The installer has placed the data and the headers, and they stay as they were then.
    assert (installed.folder / "share/original.py").read_text() == FILES["src/pkg/original.py"]
    assert next(installed.folder.glob("include/**/value.h")).read_text() == FILES["value.h"]

    (project.folder / "src/pkg/added").mkdir()
    installed.output(VALUE)
    write(project.folder, {"src/pkg/added/__init__.py": "print('added')"})
    write(project.folder, {"src/newcomer/__init__.py": "print('new')"})
    assert installed.output("import newcomer, pkg.added") == "new\nadded"
    shutil.rmtree(project.folder / "src/pkg/added")
    assert installed.output("import importlib.util as u; print(u.find_spec('pkg.added'))") == "None"
    assert installed.output(VALUE, env=NO_BAZEL) == "2"


def test_a_compile_error_is_shown_and_the_next_import_recovers(project, installed):
    write(project.folder, {"value.h": "#define RESULT undeclared"})
    code = f"""if True:
        try:
            import pkg
        except ImportError as error:
            print(error)
        open({str(project.folder / "value.h")!r}, "w").write("#define RESULT 3")
        {VALUE}
    """
    output = installed.output(code)

    assert "value.h:1:16: error:" in output
    assert output.endswith("\n3")


def test_it_outlives_its_folder_and_uninstalls_whole(installed):
    site = Path(installed.output("import pkg; print(pkg.__path__[0])")).parent
    assert not list(site.glob("*.data"))
    for folder in (site, site.parent):
        shutil.rmtree(folder)
        assert installed.output(VALUE) == "1"

    module("uv", "pip", "uninstall", "--python", installed.python, "pkg")
    assert not list(installed.site_packages.glob("*pkg*"))
    assert not (installed.folder / "bin/tool").exists()


def test_rebuilding_can_be_turned_off_for_good(project, environment):
    project.define(TARGETS, 'deps = [":python"]', FILES)
    environment.install(project.editable({"rebuild": "false"}))
    write(project.folder, {"value.h": "#define RESULT 2"})

    assert environment.output(VALUE, env=NO_BAZEL) == "1"
