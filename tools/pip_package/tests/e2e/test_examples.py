"""Every example builds, installs and works."""

import shutil

import pytest

from support.commands import CHECKOUT, bazelwheel, module
from support.wheels import Environment, built, provisioned_python
from support.workspace import make_quick


@pytest.fixture
def example(blank_root, request):
    name = request.node.name.removeprefix("test_")
    ignored = shutil.ignore_patterns("bazel-*", "dist")
    shutil.copytree(CHECKOUT / "examples" / name, blank_root, ignore=ignored, dirs_exist_ok=True)
    return make_quick(blank_root)


def build(folder, *options):
    # They have no readme, of which twine would warn.
    return built(bazelwheel("build", folder, *options), has_readme=False)


def revealed_type(environment, code):
    options = ["--cache-dir=/dev/null", f"--python-executable={environment.python}"]
    return module("mypy", *options, "-c", code, cwd=environment.folder).stdout


def test_all_are_tested():
    folders = {folder.name for folder in (CHECKOUT / "examples").iterdir() if folder.is_dir()}
    assert folders
    assert {f"test_{name}" for name in folders} <= set(globals())


def test_c_extension(example, environment):
    environment.install(*build(example))

    assert environment.output("import checksum; print(checksum.fletcher16(b'abcde'))") == "51440"


def test_pybind11_shared_library(example, environment):
    (wheel,) = build(example)
    code = """if True:
        import geometry
        shape = geometry.Polygon()
        for corner in [(0, 0), (4, 0), (0, 3)]:
            shape.add(*corner)
        print(shape.area())
    """
    assert "geometry.libs/libshapes.so" in wheel.payload
    assert environment.install(wheel).output(code) == "6.0"
    stub = revealed_type(environment, "import geometry; reveal_type(geometry.Polygon().area())")
    assert 'float"' in stub


def test_nanobind_abi3(example, tmp_path):
    (wheel,) = build(example, "--python", "3.12")
    module("abi3audit", "--strict", wheel.path)
    newer = Environment(tmp_path / "newer", provisioned_python("3.14")).install(wheel)

    assert wheel.tags.startswith("cp312-abi3-")
    code = "import running; m = running.Mean(); m.add(1); m.add(4); print(m.value)"
    assert newer.output(code) == "2.5"
    assert 'float"' in revealed_type(newer, "import running; reveal_type(running.Mean().value)")


def test_cython_numpy(example, environment):
    (wheel,) = build(example)
    environment.uv_install(wheel.path)

    assert environment.output("import peaks; print(peaks.count([0, 2, 1, 3, 0]))") == "2"


def test_core_and_plugin(example, environment):
    (core,) = build(example / "core")
    (plugin,) = built(
        bazelwheel("build", example / "plugin"), has_readme=False, excludes_libraries=True
    )
    environment.uv_install("--no-index", "--find-links", core.path.parent, plugin.path)

    assert plugin.payload == ["units_imperial.abi3.so"]
    assert environment.output("import units; print(units.metres('mile'))") == "1609.344"
