"""Every example builds, installs and works."""

import re
import shutil

import pytest

from support import cuda, everywhere
from support.commands import CHECKOUT, bazelwheel, module
from support.wheels import Environment, built, judge, provisioned_python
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


def test_cuda(example, environment):
    # cuBLAS and a second version of CUDA are large downloads, so the release tests have those.
    edits = {
        "BUILD": r'.*(nvidia-cublas|":vectors_cuda%s/_dot").*\n',
        "plugin.py": r".*_dot.*\n",
        "pyproject.toml": '":cuda12", ',
    }
    for name, pattern in edits.items():
        (example / name).write_text(re.sub(pattern, "", (example / name).read_text()))
    core, plugin = (wheel for _, wheel, _, _ in everywhere.build_all(example, "--no-test"))
    judge(plugin, excludes_libraries=True, has_readme=False)
    environment.pip("install", core.path, plugin.path)
    first = plugin.path.read_bytes()

    assert "Errors: 0. Warnings: 0." in bazelwheel("check", plugin.path).stdout
    assert cuda.inspected(plugin.path) == cuda.dumped(plugin.path)
    assert list(cuda.dumped(plugin.path).values()) == [{"sm_80", "sm_90", "compute_90"}]
    assert cuda.loaded_libraries(environment, "import vectors_cuda13") == [
        environment.site_packages / "nvidia/cu13/lib/libcudart.so.13"
    ]
    cuda.assert_plugin_answers(environment, 13)

    # Outside the sandbox, nvcc works in another folder.
    bazelwheel("bazel", "clean", cwd=example)
    everywhere.build_all(example, "--no-test", "--", "--strategy=CudaCompile=local")
    assert plugin.path.read_bytes() == first
