"""Tests how a wheel's extension modules decide its Python and ABI tags."""

import pytest

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.tags import python_and_abi

SPECIFIC = "a.cpython-312-x86_64-linux-gnu.so"


@pytest.mark.parametrize(
    ("modules", "declared", "expected"),
    [
        ({}, "abi3", ("py3", "none")),
        ({"a.so": None}, "", ("cp313", "cp313")),
        ({"a.so": None}, "abi3", ("cp313", "abi3")),
        ({"a.so": None}, "cp314t", ("cp314", "cp314t")),
        ({"a.abi3.so": None}, "", ("cp313", "abi3")),
        ({"a.abi3.so": None}, "cp39-abi3", ("cp39", "abi3")),
        ({"a.abi3.so": "cp39-abi3", "b.abi3.so": "cp311-abi3"}, "", ("cp311", "abi3")),
        ({"b.abi3.so": "cp311-abi3", SPECIFIC: None}, "", ("cp312", "cp312")),
        ({"b.abi3.so": "cp311-abi3", "plain.so": None}, "", ("cp313", "cp313")),
    ],
)
def test_narrowest_tags(modules, declared, expected):
    assert python_and_abi(modules, declared, "cp313") == expected


@pytest.mark.parametrize("other", ["cp311", "cp313-abi3", "cp312t"])
def test_modules_for_different_pythons_fail(other):
    with pytest.raises(BazelwheelError, match="Build all modules for one Python"):
        python_and_abi({SPECIFIC: None, "b.so": other}, "", "cp313")
