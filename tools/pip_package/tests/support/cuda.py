"""GPU code for tests: fat binaries written by hand, and what cuobjdump reads in real ones."""

import collections
import re
import struct
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

from bazelwheel.examine import inventory, opened_wheel
from support.commands import run

_KINDS = {"compute": 1, "sm": 2, "lto": 8}
_FLAGS = {"": 0, "a": 1 << 20, "f": 1 << 21}
IMAGE_HEADER = 64


def fat_binary(images):
    """`images` maps each architecture to the size of its code."""
    body = b""
    for name, size in images.items():
        kind, number, suffix = re.fullmatch(r"(\w+)_(\d+)(\w?)", name).groups()
        fields = (_KINDS[kind], IMAGE_HEADER, size, int(number), _FLAGS[suffix])
        body += struct.pack("<H2xIQ12xI8xQ16x", *fields) + bytes(size)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def embedding(*architectures, size=64):
    """Returns C source that puts GPU code for those architectures in a binary."""
    numbers = ",".join(map(str, fat_binary(dict.fromkeys(architectures, size))))
    return f'__attribute__((section(".nv_fatbin"))) const unsigned char gpu[] = {{{numbers}}};'


def inspected(wheel):
    """Returns the architectures of each binary, as `inspect` sees them."""
    with opened_wheel.opened(wheel) as opened:
        return {path: set(sizes) for path, sizes in inventory.take(opened).gpu_code.items()}


def dump(wheel, *options):
    """Returns what NVIDIA's cuobjdump prints for each binary of a wheel."""
    files = metadata.files("nvidia-cuda-cuobjdump")
    program = next(each for each in files if each.name == "cuobjdump").locate()
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        names = [each for each in archive.namelist() if ".so" in Path(each).suffixes]
        return {
            name: run(program, *options, archive.extract(name, scratch), check=False).stdout
            for name in names
        }


def dumped(wheel):
    """Returns the architectures of each binary, as cuobjdump sees them."""
    found = collections.defaultdict(set)
    for name, text in dump(wheel).items():
        for kind, number in re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)", text):
            found[name].add(f"{'sm' if kind == 'elf' else 'compute'}_{number}")
    return dict(found)


# This prints where the process has each of NVIDIA's libraries from.
PRINT_LIBRARIES = """
import pathlib
lines = pathlib.Path("/proc/self/maps").read_text().splitlines()
print(*sorted({line.split(None, 5)[5] for line in lines if "/libcu" in line}), sep="\\n")
"""
# This prints "right" on a machine with a GPU, and the plugin's error on any other.
USE_PLUGIN = """
import array, vectors
x, y = array.array("f", [1, 2, 3]), array.array("f", [10, 20, 30])
try:
    vectors.gpu().axpy(2, x, y)
    print("right" if list(y) == [12, 24, 36] else y)
except RuntimeError as error:
    print(error)
"""


def assert_plugin_answers(environment, major):
    expected = f"this plugin needs an NVIDIA GPU with a driver for CUDA {major}: "
    has_gpu = Path("/dev/nvidiactl").exists()
    assert environment.output(USE_PLUGIN).startswith("right" if has_gpu else expected)


def loaded_libraries(environment, code):
    """Returns the libraries of CUDA, other than the driver, that `code` leaves loaded."""
    paths = map(Path, environment.output(code + PRINT_LIBRARIES).splitlines())
    return [path for path in paths if not path.name.startswith("libcuda.")]
