"""`inspect`, `diff`, `check` and `review` see GPU code and NVIDIA's libraries."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bazelwheel.examine import diff, diff_text, inventory, opened_wheel
from bazelwheel.native import gpu_code, nvidia
from bazelwheel.review import wheel_changes
from support.cuda import IMAGE_HEADER, embedding, fat_binary
from support.forging import extension, findings, forge, library, verdicts

TAG = "cp311-abi3-manylinux_2_28_x86_64"
CORE = "demo/_core.abi3.so"
architectures = st.from_regex(r"(sm|compute|lto)_[1-9][0-9]{1,2}[af]?", fullmatch=True)
sources = st.lists(st.dictionaries(architectures, st.integers(0, 99), max_size=4), max_size=4)


def with_code(folder, *names, size=64, path=CORE, **options):
    return forge(folder, {path: extension(source=embedding(*names, size=size))}, TAG, **options)


@given(sources, st.integers(0, 9))
def test_sizes_add_up_over_all_sources(sources, padding):
    data = bytes(padding).join(map(fat_binary, sources))

    assert gpu_code.sizes(gpu_code.images(data, 0, len(data))) == {
        name: sum(each[name] + IMAGE_HEADER for each in sources if name in each)
        for source in sources
        for name in source
    }


@given(sources, st.data())
def test_damage_never_leads_outside_the_section(sources, data):
    content = bytearray(b"".join(map(fat_binary, sources)) + bytes(8))
    for index in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=6)):
        content[index] = data.draw(st.integers(0, 255))
    end = data.draw(st.integers(0, len(content)))

    assert sum(gpu_code.sizes(gpu_code.images(bytes(content), 0, end)).values()) <= end


def test_inspect_lists_sass_first(tmp_path):
    with opened_wheel.opened(with_code(tmp_path, "compute_90", "sm_100f", "sm_90a")) as wheel:
        lines = list(inventory.summary_lines(inventory.take(wheel)))

    assert [line.split() for line in lines[-4:]] == [
        [CORE],
        *(["128", "B", name] for name in ("sm_90a", "sm_100f", "compute_90")),
    ]


def test_diff_and_review_flag_a_lost_architecture(tmp_path):
    old = with_code(tmp_path / "old", "sm_75", "sm_80", "compute_80")
    comparison = diff.compare(old, with_code(tmp_path / "new", "sm_80", "sm_90", size=8))
    (objection,) = wheel_changes._check_gpu_code(comparison, "pyproject.toml")

    assert diff_text.text(comparison).partition("GPU code\n")[2].splitlines()[:4] == [
        "  - sm_75 in demo/_core.so, 128 B",
        "  - compute_80 in demo/_core.so, 128 B",
        "  ~ sm_80 in demo/_core.so, 128 B to 72 B (-56 B)",
        "  + sm_90 in demo/_core.so, 72 B",
    ]
    assert objection.message == "demo/_core.so has no GPU code for sm_75, compute_80 any more."


def test_code_that_moved_to_another_binary_is_not_lost(tmp_path):
    old = with_code(tmp_path / "old", "sm_75", "sm_80")
    new = forge(tmp_path / "new", {"demo/libk.so": library(embedding("sm_80"))}, TAG)

    lost = [each.architecture for each in diff.compare(old, new).gpu_code if not each.new_size]
    assert lost == ["sm_75"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["sm_80", "compute_80"], set()),
        (["sm_80"], {"warning cuda-no-ptx"}),
        (["sm_90a", "compute_90a", "compute_100f"], {"warning cuda-no-ptx"}),
    ],
)
def test_ptx_for_later_gpus(tmp_path, names, expected):
    assert verdicts(with_code(tmp_path, *names)) == expected


@pytest.mark.parametrize(
    ("needs", "requires", "expected"),
    [
        (["libcudart.so.13"], ["nvidia-cuda-runtime"], set()),
        (["libcublasLt.so.12"], ["nvidia_cublas_cu12; extra == 'gpu'"], set()),
        (["libcudnn_ops.so.9", "libnccl.so.2"], ["nvidia-cudnn-cu13", "nvidia-nccl-cu13"], set()),
        (["libcudart.so.12"], ["cuda-toolkit[cudart]"], set()),
        (["libcudart.so.13"], ["cuda-toolkit[cudart]==12.*"], {"cuda-requirement"}),
        (["libnccl.so.2"], ["cuda-toolkit[all]"], {"cuda-requirement"}),
        (["libcudart.so.12"], [], {"cuda-requirement"}),
        (["libcudart.so.12"], ["cuda-toolkit[cublas]"], {"cuda-requirement"}),
        (["libcudart.so.12"], ["nvidia-cuda-runtime"], {"cuda-requirement"}),
        (["libcudart.so.13"], ["nvidia-cuda-runtime-cu12"], {"cuda-requirement", "cuda-mixed"}),
        (["libcudart.so.12", "libcublas.so.13"], ["cuda-toolkit[all]"], {"cuda-mixed"}),
        ([], ["nvidia-nccl-cu12; extra == 'gpu'", "nvidia-nccl-cu13; extra == 'new'"], set()),
    ],
)
def test_nvidias_libraries_and_the_requirements(tmp_path, needs, requires, expected):
    search = "-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib:$ORIGIN/../nvidia/cublas/lib"
    binary = extension(search, needs=tuple(needs))
    lines = [
        "Provides-Extra: gpu",
        "Provides-Extra: new",
        *map("Requires-Dist: {}".format, requires),
    ]
    wheel = forge(tmp_path, {CORE: binary}, TAG, "".join(f"{line}\n" for line in lines))

    assert verdicts(wheel) == {f"warning {code}" for code in expected}


@pytest.mark.parametrize(
    ("library", "wheel", "major"),
    [
        ("libcublasLt-0123abcd.so.12.9.1", "cublas", 12),
        ("libcudnn_engines_precompiled.so.9", "cudnn", None),
        ("libcufft.so.11", "cufft", None),
        ("cudart64_92.dll", "cuda-runtime", 9),
        ("nvrtc64_120_0.dll", "cuda-nvrtc", 12),
        ("cudnn_ops64_9.dll", "cudnn", None),
        ("libnccl_ops.so.1", None, None),
        ("libcublas.so", None, None),
    ],
)
def test_what_a_name_says(library, wheel, major):
    assert (nvidia.wheel_of(library), nvidia.major_of_library(library)) == (wheel, major)


def test_only_the_drivers_own_names_count():
    names = ["libcuda.so.1", "libnvidia-ml.so.1", "libcuda.so", "libnvidia-container.so.1"]

    assert list(filter(nvidia.is_driver, names)) == names[:2]


def test_a_search_path_for_the_other_version_of_cuda(tmp_path):
    search = "-Wl,-rpath,$ORIGIN/../nvidia/cublas/lib"
    files = {CORE: extension(search, needs=("libcublas.so.13",))}
    wheel = forge(tmp_path, files, TAG, "Requires-Dist: nvidia-cublas\n")

    assert verdicts(wheel) == {"warning library-elsewhere"}


def test_a_grafted_driver(tmp_path):
    name = "libcuda-0123abcd.so.1"
    binary = extension("-Wl,-rpath,$ORIGIN/../demo.libs", needs=(name,))
    wheel = forge(tmp_path, {CORE: binary, f"demo.libs/{name}": library(soname=name)}, TAG)

    assert verdicts(wheel) == {"warning cuda-driver"}


def test_a_wheel_over_its_budget_says_what_each_architecture_takes(tmp_path):
    (found,) = findings(with_code(tmp_path, "sm_80", "compute_80"), max_size=1)

    assert found.cause.endswith("its GPU code takes: sm_80 128 B, compute_80 128 B")
