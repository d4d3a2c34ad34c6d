"""The whole CUDA example, NVIDIA's large libraries, and published CUDA wheels."""

import shutil

import pytest

from support import cuda, everywhere
from support.commands import CHECKOUT, bazelwheel, module
from support.forging import findings
from support.manual import BLOCKS
from support.wheels import Environment, built
from support.workspace import cleaned_up, make_quick

pytestmark = pytest.mark.release

FOLDERS = {
    12: ["cublas/lib/libcublas", "cublas/lib/libcublasLt", "cuda_runtime/lib/libcudart"],
    13: ["cu13/lib/libcublas", "cu13/lib/libcublasLt", "cu13/lib/libcudart"],
}


def example_in(folder):
    ignored = shutil.ignore_patterns("bazel-*", "dist*")
    return cleaned_up(
        make_quick(shutil.copytree(CHECKOUT / "examples/cuda", folder, ignore=ignored))
    )


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    with example_in(tmp_path_factory.mktemp("cuda") / "first") as root:
        everywhere.build_all(root)
        yield root


def test_another_folder_gives_the_same_bytes(release, tmp_path):
    with example_in(tmp_path / "some other place") as root:
        everywhere.build_all(root)
    first, second = (
        {file.name: file.read_bytes() for file in each.glob("dist*/*")} for each in (release, root)
    )

    assert len(first) == 6
    assert [name for name in first if first[name] != second[name]] == []


@pytest.mark.parametrize("major", FOLDERS)
def test_a_plugin_loads_nvidias_wheels(release, tmp_path, major):
    environment = Environment(tmp_path / "environment")
    environment.pip("install", "--find-links", release / "dist", f"vectors-cuda{major}")
    (wheel,) = release.glob(f"dist/*cuda{major}*")
    names = [f"nvidia/{each}.so.{major}" for each in FOLDERS[major]]
    code = f"import vectors_cuda{major}"

    assert not findings(wheel)
    assert cuda.inspected(wheel) == cuda.dumped(wheel) != {}
    assert cuda.loaded_libraries(environment, code) == [
        environment.site_packages / name for name in names
    ]
    cuda.assert_plugin_answers(environment, major)

    (environment.site_packages / "nvidia").rename(tmp_path / "nvidia")
    (environment.site_packages / "other.pth").write_text(str(tmp_path))
    assert cuda.loaded_libraries(environment, code) == [tmp_path / name for name in names]


def test_only_dbg_has_debug_info_for_the_gpu(release, tmp_path):
    everywhere.build_all(release, "--config", "dbg", "-o", tmp_path)
    pairs = [(release / "dist", False), (tmp_path, True)]

    for folder, has_debug_info in pairs:
        for wheel in [next(folder.glob(f"*cuda{major}*.whl")) for major in FOLDERS]:
            text = "".join(cuda.dump(wheel, "--dump-elf").values())
            assert ("AxpyKernel" in text, ".debug_info" in text) == (True, has_debug_info)


def test_a_platform_without_cuda_gets_only_the_core(release, tmp_path):
    rows = everywhere.build_all(release, "--platform", "win_amd64", "-o", tmp_path)

    assert [wheel.path.name for _, wheel, _, _ in rows] == ["vectors-1.0-cp311-abi3-win_amd64.whl"]


def test_the_manuals_build_file(tmp_path):
    with example_in(tmp_path / "manual") as root:
        (root / "BUILD").write_text(BLOCKS["cuda.md starlark 1"].text)
        (wheel,) = built(bazelwheel("build", root), excludes_libraries=True, has_readme=False)

    assert list(cuda.dumped(wheel.path).values()) == [{"sm_80", "sm_90", "compute_90"}]


@pytest.mark.parametrize("pin", ["jax-cuda13-plugin==0.10.2", "cupy-cuda12x==14.3.0"])
def test_published_wheels(tmp_path, pin):
    module("pip", "download", "--no-deps", "--only-binary=:all:", "--dest", tmp_path, pin)
    (wheel,) = tmp_path.iterdir()

    assert cuda.inspected(wheel) == cuda.dumped(wheel) != {}
    bazelwheel("check", wheel)
