"""Every Python and both processors, from one command."""

import pytest

from bazelwheel.target import PYTHON_VERSIONS
from support.commands import bazelwheel, module
from support.emulation import output_on_aarch64
from support.foreign import bundle, dll, pyd
from support.wheels import Environment, built, provisioned_python

TARGETS = """
    cc_library(name = "core", srcs = ["core.cc"], copts = ["-fopenmp"], linkopts = ["-fopenmp"])
    py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":core"], limited_api = {})
"""
CORE = """
    #warning compiling the core
    #include <omp.h>
    #include <stdexcept>
    #include <string>
    extern "C" int value() {
      try { throw std::runtime_error("41"); }
      catch (const std::exception& error) { return std::stoi(error.what()) + !omp_in_parallel(); }
    }
"""
VALUE = "import ext; print(ext.value())"


@pytest.mark.parametrize(
    ("limited_api", "abis"),
    [
        pytest.param(
            None,
            [*(f"cp3{n}-cp3{n}" for n in range(10, 15)), "cp314-cp314t", "cp315-cp315"],
            marks=pytest.mark.release,
        ),
        ("3.11", ["cp310-cp310", "cp311-abi3", "cp314-cp314t"]),
    ],
)
def test_every_python(project, tmp_path, limited_api, abis):
    project.define(TARGETS.format(repr(limited_api)), 'deps = [":ext"]', {"core.cc": CORE})
    versions = PYTHON_VERSIONS
    result = bazelwheel("build", project.folder, "--python", ",".join(reversed(versions)))
    wheels = built(result)

    assert [wheel.tags.rpartition("-")[0] for wheel in wheels] == abis
    assert result.stderr.count("warning: #warning compiling the core") == 1
    for version in versions:
        environment = Environment(tmp_path / version, provisioned_python(version))
        environment.uv_install(
            "--no-index", "--no-cache", "--find-links", project.folder / "dist", "pkg"
        )
        assert environment.output(VALUE) == "42"
    if limited_api:
        module("abi3audit", "--strict", wheels[1].path)


def test_aarch64(project, tmp_path):
    project.define(TARGETS.format(None), 'deps = [":ext"]', {"core.cc": CORE})
    options = ["--python", "3.12", "--arch", "x86_64,aarch64"]
    native, cross = built(bazelwheel("build", project.folder, *options))

    assert native.tags.endswith("_x86_64")
    assert cross.tags.endswith("_aarch64")
    assert "ext.cpython-312-aarch64-linux-gnu.so" in cross.payload
    assert output_on_aarch64(cross, "3.12", VALUE, tmp_path) == "42"
    assert "compiling the core" not in bazelwheel("build", project.folder, *options).stderr


@pytest.mark.parametrize(
    ("name", "make", "system"), [("_core.so", bundle, "macOS"), ("_core.pyd", pyd, "Windows")]
)
def test_a_module_for_another_system_gets_no_tag(project, name, make, system):
    failure = project.define("", f'deps = ["{name}"]', {name: make()}).failure()

    assert f"is built for {system}, and the build is for Linux" in failure


def test_a_windows_program_is_mere_data(project):
    files = {"launcher.exe": dll("launcher.exe")}

    assert project.define("", 'deps = ["launcher.exe"]', files).build().tags == "py3-none-any"


def test_a_target_platform_of_another_system(project):
    project.define('platform(name = "bsd", constraint_values = ["@platforms//os:freebsd"])')
    failure = project.failure("--", f"--platforms=//{project.folder.name}:bsd")

    assert "the target platform is none of Linux, macOS and Windows" in failure
