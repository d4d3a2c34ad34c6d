"""The build backend, through real front ends and with build isolation."""

import shutil
import sys
from pathlib import Path

import pytest

from support.commands import CHECKOUT, module, run
from support.wheels import Wheel
from support.workspace import Project, write

EXTENSION = 'py_extension(name = "ext", srcs = ["//common:module.c", "value.c"])'
VALUE = "#ifndef RESULT\n#define RESULT 1\n#endif\nint value(void) { return RESULT; }\n"
ISOLATED = {"PYTHONPATH": ""}
PRINT_VALUE = "import ext; print(ext.value())"


@pytest.fixture(scope="module")
def installable(workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bazelwheel")
    module("build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT)
    project = Project(workspace / "installable")
    project.define(EXTENSION, 'deps = [":ext"]', {"value.c": VALUE})
    with (project.folder / "pyproject.toml").open("a") as pyproject:
        requirement = f"bazelwheel @ {next(folder.iterdir()).as_uri()}"
        pyproject.write(
            f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "bazelwheel.backend"\n'
        )
    return project


def test_pip_wheel_has_the_bytes_of_the_command(installable, tmp_path):
    expected = installable.build().path
    module("pip", "wheel", "--wheel-dir", tmp_path, installable.folder, env=ISOLATED)

    assert (tmp_path / expected.name).read_bytes() == expected.read_bytes()


def test_config_settings(installable, environment):
    settings = [
        "config=dbg",
        "bazel-flags=--copt '-DRESULT=3 + MORE'",
        "bazel-flags=--copt=-DMORE=4",
    ]
    options = [f"--config-settings={setting}" for setting in settings]
    environment.pip("install", *options, installable.folder, env=ISOLATED)

    assert environment.output(PRINT_VALUE) == "7"
    assert b".debug_info" in next(environment.site_packages.glob("ext.*.so")).read_bytes()


@pytest.mark.release
@pytest.mark.parametrize("front_end", [["build"], ["uv", "build"]], ids=" ".join)
def test_a_wheel_built_through_the_sdist_is_the_same(installable, tmp_path, front_end):
    expected = installable.build().path
    log = module(*front_end, "-o", tmp_path, installable.folder, env=ISOLATED).stderr
    bases = Path(installable.bazel("info", "output_base").stdout.strip()).parent
    served = [Path(file.read_text()) for file in bases.glob("*/DO_NOT_BUILD_HERE")]

    assert not [folder for folder in served if folder.name == "pkg-1.0"], log
    assert (tmp_path / expected.name).read_bytes() == expected.read_bytes()
    module("twine", "check", "--strict", tmp_path / "pkg-1.0.tar.gz")


def test_uv_sync_installs_it_editable(installable, tmp_path):
    settings = ISOLATED | {"UV_PROJECT_ENVIRONMENT": str(tmp_path), "UV_PYTHON": sys.executable}
    module("uv", "sync", "--no-cache", cwd=installable.folder, env=settings)
    write(installable.folder, {"value.c": "int value(void) { return 2; }"})
    try:
        assert run(tmp_path / "bin" / "python", "-I", "-c", PRINT_VALUE).stdout == "2\n"
    finally:
        write(installable.folder, {"value.c": VALUE})


def test_metadata_needs_no_compiler_and_is_the_wheels(project):
    more = 'version = "1.0"\ndependencies = ["numpy"]\nscripts = { tool = "ext:value" }'
    project.define(EXTENSION, 'deps = [":ext"]', {"value.c": "#error"}, project=more)
    prepared = project.hook("prepare_metadata_for_build_wheel")
    write(project.folder, {"value.c": VALUE})
    wheel = project.build()

    assert {file.name: file.read_text() for file in prepared.iterdir()} == {
        name: wheel.dist_info(name) for name in ("METADATA", "entry_points.txt")
    }


def build_after(prepared, project, hook, settings, **options):
    arguments = ("dist-after", settings, str(prepared))
    code = f"from bazelwheel import backend; print(backend.{hook}{arguments!r})"
    return run(sys.executable, "-c", code, cwd=project.folder, **options)


def test_the_wheel_has_the_prepared_metadata_or_is_refused(project, tmp_path):
    dynamic = {"project": 'dynamic = ["version"]', "settings": 'version = { stamp = "STABLE_V" }'}
    project.define("", 'files = {"pkg.py": "pkg.py"}', {"pkg.py": ""}, **dynamic)
    status, output = tmp_path / "status", project.folder / "dist-after"
    settings = {"bazel-flags": f"'--workspace_status_command=cat {status}'"}
    status.write_text("STABLE_V 1.0\n")
    prepared = project.hook("prepare_metadata_for_build_wheel", settings)

    unchanged = build_after(prepared, project, "build_wheel", settings)
    assert unchanged.stderr.count("Build completed successfully") == 1

    status.write_text("STABLE_V 2.0\n")
    # tox names the folder above the one that PEP 517 prescribes.
    for hook, given in (("build_wheel", prepared.parent), ("build_editable", prepared)):
        shutil.rmtree(output)
        log = build_after(given, project, hook, settings).stderr
        (wheel,) = map(Wheel, output.iterdir())
        assert wheel.dist_info("METADATA") == (prepared / "METADATA").read_text()
        assert "discarding analysis cache" not in log
    # Rebuilds on import follow the workspace status again.
    assert b"STABLE_V" not in wheel.read("_pkg_editable/request.json")

    before = wheel.path.read_bytes()
    write(project.folder, {"README.md": "# Edited meanwhile\n"})
    refused = build_after(prepared, project, "build_wheel", settings, check=False)
    assert refused.returncode == 1
    assert "differs from the metadata that was prepared for it, in the readme\n" in refused.stderr
    assert [file.read_bytes() for file in output.iterdir()] == [before]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bazel_flags": "-s"}, "Did you mean bazel-flags?"),
        ({"bazel-flags": "'open"}, "no closing quotation"),
        ({"config": "a b"}, "names no config"),
        ({"rebuild": "maybe"}, "Give true or false."),
    ],
)
def test_bad_config_settings(project, settings, message):
    assert message in project.define().hook_failure("build_wheel", settings)
