"""axletree's release: every wheel and the sdist are built into dist/, and each is tried."""

import tarfile

import pytest

from bazelwheel.provision import locks
from bazelwheel.target import PYTHON_VERSIONS
from support.commands import AARCH64, CHECKOUT, bazelwheel, module
from support.emulation import output_on_aarch64
from support.runtime_kernels import KERNELS
from support.wheels import Environment, built, provisioned_python

pytestmark = pytest.mark.release

DIST = CHECKOUT / "dist"
PYTHONS = [version for version in PYTHON_VERSIONS if version != "3.10"]
ABIS = ["cp311-cp311", "cp312-abi3", "cp314-cp314t"]
COMPUTE = f"""{KERNELS}
import sys, axletree as ax
from concurrent.futures import ThreadPoolExecutor
x = ax.asarray([[1.0, 2.0], [3.0, 4.0]], dtype=ax.float32)
print(*set(ThreadPoolExecutor(4).map(lambda _: str((x @ x).tolist()), range(400))))
assert "t" not in sys.abiflags or not sys._is_gil_enabled()
"""
PRODUCT = "[[7.0, 10.0], [15.0, 22.0]]"
USE_PLUGINS = """
import axletree as ax
assert int(ax.function(lambda: ax.asarray(1) + 2)()) == 3
ax.plugins.remove_optimizer("CPU")  # It fails if there is none.
ax.io.write_bytes("mem://a", b"x")
print(ax.io.read_bytes("mem://a"))
"""


@pytest.fixture(scope="module")
def wheels():
    matrix = [
        "--python",
        ",".join(PYTHONS),
        "--arch",
        "x86_64,aarch64",
    ]
    found = built(bazelwheel("build", CHECKOUT / "runtime", "-o", DIST, *matrix))
    assert [wheel.tags.rpartition("-")[0] for wheel in found] == ABIS * 2
    return found


@pytest.mark.parametrize("version", PYTHONS)
def test_each_python_computes_on_both_processors(wheels, version, tmp_path):
    index = 0 if version == "3.11" else 2 if version.endswith("t") else 1
    native, cross = wheels[index], wheels[len(ABIS) + index]
    environment = Environment(tmp_path / "native", provisioned_python(version)).install(native)

    assert environment.output(COMPUTE) == PRODUCT
    if locks.of_python(AARCH64.with_python(version)).exists():
        assert output_on_aarch64(cross, version, COMPUTE, tmp_path / "cross") == PRODUCT


def test_one_wheel_of_each_plugin_serves_every_python(wheels, tmp_path):
    options = ["-o", DIST, "--arch", "x86_64,aarch64"]
    native = [
        built(bazelwheel("build", folder, *options), excludes_libraries=True)[0]
        for folder in (CHECKOUT / "runtime" / "plugins" / name for name in ("memory", "optimizer"))
    ]
    for version, base in zip(["3.11", "3.13", "3.14t"], wheels, strict=False):
        environment = Environment(tmp_path / version, provisioned_python(version))
        assert environment.install(base, *native).output(USE_PLUGINS) == "b'x'"


def test_abi3_wheels_keep_to_the_stable_abi(wheels):
    stable = [wheel.path for wheel in wheels if "-abi3-" in wheel.tags]
    module("abi3audit", "--strict", *stable)


def test_the_sdist_alone_gives_the_same_wheel(wheels, tmp_path):
    module("build", "--sdist", "-o", DIST, CHECKOUT / "runtime", env={"PYTHONPATH": ""})
    sdist = DIST / ("-".join(wheels[0].path.name.split("-")[:2]) + ".tar.gz")
    module("twine", "check", "--strict", sdist)
    pip = ["pip", "--python", Environment(tmp_path / "3.11", provisioned_python("3.11")).python]
    module(*pip, "wheel", "--no-cache-dir", "-w", tmp_path, sdist, env={"PYTHONPATH": ""})

    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if "/runtime/tests/python" in name]
    assert (tmp_path / wheels[0].path.name).read_bytes() == wheels[0].path.read_bytes()
