"""Tests that the compressed bytes do not depend on the processor.

Both compression libraries choose their code by processor, so qemu emulates several older ones.
"""

import sys

import pytest

from support.commands import require, run

DIGESTS = """
import argparse, hashlib, pathlib, sys, zlib_ng.zlib_ng as library
from bazelwheel.wheel import deflate
text, code = (pathlib.Path(module.__file__).read_bytes() for module in (argparse, library))
for preset in sys.argv[1:]:
    data = deflate.compress_block(text + code, preset, before=text[-deflate.WINDOW:], last=True)
    print(preset, hashlib.sha256(data).hexdigest())
"""


@pytest.mark.parametrize(
    ("processor", "presets"),
    [
        ("qemu64", ["balanced", "small"]),  # Without SSE4.2, ISA-L hashes in another way.
        ("Nehalem", ["fast", "balanced", "small"]),
        ("SandyBridge", ["fast", "balanced", "small"]),
        ("Haswell", ["fast", "balanced", "small"]),
    ],
)
def test_output_is_that_of_this_machine(processor, presets):
    command = [sys.executable, "-c", DIGESTS, *presets]
    emulated = run(require("qemu-x86_64"), "-cpu", processor, *command).stdout

    assert len(emulated.splitlines()) == len(presets)
    assert emulated == run(*command).stdout
