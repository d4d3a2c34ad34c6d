"""Published wheels: checked, and those that Bazel built packaged again as prebuilt inputs."""

import json
import zipfile

import pytest

from support.commands import PROVISIONER, bazelwheel, module
from support.wheels import Environment, Wheel

pytestmark = pytest.mark.release

JAX = """
import jax.numpy as jnp, jaxlib, importlib.metadata
assert "bazelwheel" in importlib.metadata.distribution("jaxlib").read_text("WHEEL")
x = jnp.array([[1.0, 2.0], [3.0, 4.0]])
print((x @ x).tolist(), round(float(jnp.linalg.det(x))))
"""
# A model of one ADD, written with the schema that the wheel carries.
LITERT = """
import flatbuffers, numpy
from ai_edge_litert import interpreter, schema_py_generated as schema

def made(kind, **fields):
    value = getattr(schema, kind + "T")()
    vars(value).update(fields)
    return value

graph = made(
    "SubGraph", tensors=[made("Tensor", shape=[2], name=name) for name in "xy"], inputs=[0],
    outputs=[1], operators=[made("Operator", inputs=[0, 0], outputs=[1])],
)
model = made(
    "Model", version=3, operatorCodes=[made("OperatorCode")], subgraphs=[graph],
    buffers=[made("Buffer")],
)
builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
runner = interpreter.Interpreter(model_content=bytes(builder.Output()))
runner.allocate_tensors()
runner.set_tensor(0, numpy.float32([1, 2]))
runner.invoke()
print(runner.get_tensor(1).tolist())
"""


def download(folder, *requirements):
    only_this = ["--no-deps", "--only-binary=:all:", "--python-version=3.11"]
    module("pip", "download", *only_this, "--dest", folder, *requirements)


def repackage(project, folder, name, version, settings=""):
    download(folder, f"{name}=={version}")
    published = Wheel(next(folder.glob("*.whl")))
    with zipfile.ZipFile(published.path) as archive:
        archive.extractall(project.folder / "files", published.payload)
    requirements = json.dumps(published.headers("METADATA").get_all("Requires-Dist"))
    project.define(
        wheel='deps = glob(["files/**"]), strip_prefix = "files"',
        name=name,
        project=f'version = "{version}"\ndependencies = {requirements}',
        settings=settings,
    )
    wheel = project.build("--python=3.11", excludes_libraries=bool(settings))

    assert any(b"_solib" in published.read(binary) for binary in published.binaries())
    assert [binary for binary in wheel.binaries() if b"/_solib_" in wheel.read(binary)] == []
    assert wheel.payload == sorted(published.payload)
    assert wheel.tags == published.tags
    return wheel


@pytest.fixture
def python_3_11(tmp_path):
    return Environment(tmp_path / "environment", PROVISIONER.host_python("3.11") / "bin/python3")


def test_jaxlib(project, tmp_path, python_3_11):
    python_3_11.uv_install(repackage(project, tmp_path, "jaxlib", "0.10.2").path, "jax==0.10.2")

    on_cpu = "import os; os.environ['JAX_PLATFORMS'] = 'cpu'"
    assert python_3_11.output(on_cpu + JAX) == "[[7.0, 10.0], [15.0, 22.0]] -2"


def test_litert(project, tmp_path, python_3_11):
    settings = 'exclude-libs = { "libopenvino*" = "", "libQnn*" = "" }'
    python_3_11.uv_install(repackage(project, tmp_path, "ai-edge-litert", "2.4.1", settings).path)

    assert python_3_11.output(LITERT) == "[2.0, 4.0]"


POPULAR = """
    ai-edge-litert==2.4.1 clr-loader==0.3.1 cryptography==51.0.1 debugpy==1.8.23 grpcio==1.86.1
    h5py==3.16.0 jaxlib==0.10.2 llvmlite==0.50.0 lxml==6.2.1 matplotlib==3.11.2 numba==0.68.1
    numpy==2.4.6 onnxruntime==1.32.0 pandas==3.1.2 pillow==13.0.0 psutil==7.2.2 pyarrow==27.0.0
    pyside6-essentials==6.12.1 ruff==0.17.8 scipy==1.17.1 setuptools==84.2.1 tensorstore==0.1.87
    torchvision==0.29.1 xgboost-cpu==3.2.0
"""


def test_check_finds_no_error_in_wheels_that_work(tmp_path):
    download(tmp_path, *POPULAR.split())
    wheels = sorted(tmp_path.glob("*.whl"))
    findings = json.loads(bazelwheel("check", "--json", *wheels).stdout)["findings"]

    assert len(wheels) == len(POPULAR.split())
    assert any("jaxlib" in each["wheel"] and "_solib" in each["message"] for each in findings)


FOR_OTHER_SYSTEMS = {
    "macosx_14_0_arm64": """
        cryptography==51.0.1 grpcio==1.86.1 h5py==3.16.0 jaxlib==0.12.2 lxml==6.2.1 numpy==2.6.0
        onnxruntime==1.32.0 pillow==13.0.0 psycopg2-binary==2.9.13 pyarrow==27.0.0
        pyobjc-core==13.1 pyzmq==27.3.0 ruff==0.17.8 scikit-learn==1.10.0 scipy==1.18.1
        shapely==2.2.0 tensorstore==0.1.87
    """,
    "macosx_14_0_x86_64": """
        markupsafe==3.0.4 matplotlib==3.11.2 numpy==2.6.0 pandas==3.1.2 pillow==13.0.0
    """,
    "musllinux_1_2_aarch64": """
        numpy==2.6.0
    """,
    "musllinux_1_2_x86_64": """
        cryptography==51.0.1 grpcio==1.86.1 lxml==6.2.1 numpy==2.6.0 pandas==3.1.2 pillow==13.0.0
        psycopg2-binary==2.9.13 pyarrow==27.0.0 pyzmq==27.3.0 scipy==1.18.1 shapely==2.2.0
    """,
    "win32": """
        numpy==2.5.5
    """,
    "win_amd64": """
        cryptography==51.0.1 debugpy==1.8.23 grpcio==1.86.1 h5py==3.16.0 jaxlib==0.12.2
        lxml==6.2.1 matplotlib==3.11.2 numpy==2.6.0 onnxruntime==1.32.0
        opencv-python-headless==5.1.0.95 pandas==3.1.2 pillow==13.0.0 psutil==7.2.2
        pyarrow==27.0.0 pydantic-core==2.50.5 pywin32==312 pyzmq==27.3.0 scikit-learn==1.10.0
        scipy==1.18.1 shapely==2.2.0 tensorstore==0.1.87
    """,
    "win_arm64": """
        pillow==13.0.0
    """,
}


@pytest.mark.parametrize("platform", FOR_OTHER_SYSTEMS)
def test_check_finds_no_error_in_wheels_for_other_systems(tmp_path, platform):
    requirements = FOR_OTHER_SYSTEMS[platform].split()
    download(tmp_path, f"--platform={platform}", "--python-version=3.12", *requirements)
    wheels = sorted(tmp_path.glob("*.whl"))

    assert len(wheels) == len(requirements)
    assert "Errors: 0." in bazelwheel("check", *wheels).stdout
