"""A library that a required wheel supplies does not ship, and loads from wherever pip put it."""

import pytest

from support import everywhere
from support.cuda import embedding
from support.forging import library
from support.index import Index
from support.wheels import Environment, provisioned_python
from support.workspace import Project, write, write_workspace

REPOSITORY = """
pypi_cc_library(
    name = "outer", requirement = "bw-outer", lock = "//pkg:lock.txt", required = True,
    platforms = ["manylinux_x86_64", "win_amd64"], pythons = ["3.11", "3.12"],
    srcs = ["outer/lib/*.so.1"],
)
"""
TARGETS = """
    py_extension(name = "pkg/ext", srcs = ["//common:module.c", "gpu.c"], deps = ["@outer"])
    cc_import(name = "driver", shared_library = "libcuda.so.1")
"""
WHEEL = 'deps = ["pkg/__init__.py", ":pkg/ext"]'
FILES = {"pkg/__init__.py": "", "gpu.c": "", "libcuda.so.1": library("", soname="libcuda.so.1")}
REQUIRES = 'version = "1.0"\ndependencies = ["bw-outer"]'


@pytest.fixture
def index(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    inner = library("int inner() { return 300; }", soname="libinner.so.1")
    index.add("bw-inner", {"inner/libinner.so.1": inner})
    for minor in (11, 12):
        source = f"int inner(); int value() {{ return inner() + {minor}; }}"
        path = "-Wl,-rpath,$ORIGIN/../../inner"
        outer = library(source, path, soname="libouter.so.1", needs=("libinner.so.1",))
        files, tag = (
            {"outer/lib/libouter.so.1": outer},
            f"cp3{minor}-cp3{minor}-manylinux2014_x86_64",
        )
        index.add("bw-outer", files, ["bw-inner"], tag)
        index.add("bw-outer", tag=f"cp3{minor}-cp3{minor}-win_amd64")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index.folder))
    return index


@pytest.fixture
def project(blank_root, index):
    root = write_workspace(blank_root)
    (root / "WORKSPACE").write_text((root / "WORKSPACE").read_text() + REPOSITORY)
    write(root, {"pkg/lock.txt": index.lock()})
    return Project(root / "pkg")


def test_it_loads_from_one_folder_or_from_three(project, index, tmp_path):
    project.define(TARGETS, WHEEL, FILES, project=REQUIRES)
    wheel = project.build("--python", "3.12", excludes_libraries=True)
    together = Environment(tmp_path / "together", provisioned_python("3.12"))
    together.uv_install("--no-index", "--no-cache", "--find-links", index.folder, wheel.path)
    code = "import sys, pkg.ext; print(pkg.ext.value(), 'ctypes' in sys.modules)"

    assert len(wheel.payload) == 2
    assert wheel.search_path(wheel.binaries()[0]) == ["$ORIGIN/../outer/lib"]
    assert together.output(code) == "312 False"
    for name in ("inner", "outer"):
        (tmp_path / name).mkdir()
        (together.site_packages / name).rename(tmp_path / name / name)
        (together.site_packages / f"{name}.pth").write_text(str(tmp_path / name))
    assert together.output(code) == "312 True"


def test_a_missing_requirement_fails_with_the_line_to_add(project):
    message = project.define(TARGETS, WHEEL, FILES).failure("--python", "3.12")

    assert "loads libouter.so.1 from bw-outer, which it does not require" in message
    assert '\n    "bw-outer==1.0",' in message


def test_a_python_that_is_not_listed(project):
    message = project.define(TARGETS, WHEEL, FILES).failure("--python", "3.13")

    assert "@outer has no wheel for this target. Add it to `pythons`" in message


def test_all_passes_over_a_plugin_that_has_no_library_for_the_platform(project):
    plugin = f"""    build_pip_package(
        name = "plugin", base = ":wheel", distribution = "plugin", pyproject = "pyproject.toml",
        data = ["README.md"], requires = ["bw-outer"], {WHEEL},
    )"""
    project.define(TARGETS + plugin, "", FILES, settings='plugins = [":plugin"]')
    options = ["--platform", "manylinux_x86_64,manylinux_aarch64", "--python", "3.12", "--no-test"]
    rows = everywhere.build_all(project.folder, *options)

    assert [(platform, wheel.path.name.partition("-")[0]) for platform, wheel, _, _ in rows] == [
        ("manylinux_x86_64", "pkg"),
        ("manylinux_x86_64", "plugin"),
        ("manylinux_aarch64", "pkg"),
    ]


def test_the_driver_is_never_grafted(project):
    linking = '["@outer", ":driver"], linkopts = ["-Wl,--no-as-needed"]'
    targets = TARGETS.replace('["@outer"]', linking)
    project.define(targets, f'{WHEEL}, graft = [":driver"]', FILES, project=REQUIRES)
    wheel = project.build("--python", "3.12", excludes_libraries=True)

    assert len(wheel.payload) == 2
    assert b"libcuda.so.1" in wheel.read(wheel.binaries()[0])
    assert "is part of NVIDIA's driver, so it was not grafted" in wheel.log


def test_a_wheel_over_max_size_says_what_each_architecture_costs(project):
    files = FILES | {"gpu.c": embedding("sm_80", "compute_80").replace("((", "((retain, used, ")}
    project.define(TARGETS, WHEEL, files, project=REQUIRES, settings="max-size = 100")
    costs = project.failure("--python", "3.12").partition("its GPU code takes about: ")[2]

    assert {"sm_80", "compute_80"} <= set(costs.partition("\n")[0].split())
