"""A wheel that was built with a sanitizer is not for release, whoever built it."""

import pytest

from bazelwheel.native.linux import preload
from support.forging import NATIVE, extension, findings, forge, library

CODE = "int sum(int *values) { return values[0] + values[1]; }"


def reports(folder, files):
    found = findings(forge(folder, files, NATIVE))
    return [f"{each.severity}: {each.cause}" for each in found if each.code == "sanitizer"]


@pytest.mark.parametrize(
    ("flags", "severity", "name"),
    [
        (["-fsanitize=address"], "error", "asan"),
        (["-fsanitize=thread"], "error", "tsan"),
        (["-fsanitize=undefined"], "warning", "ubsan"),
        # With this flag, as with Clang, a library does not link to the sanitizer's library at all.
        (["-fsanitize=address", "-static-libasan"], "error", "asan"),
        (["-fsanitize=undefined", "-static-libubsan"], "warning", "ubsan"),
    ],
)
def test_each_sanitizer(tmp_path, flags, severity, name):
    assert reports(tmp_path, {"demo/_core.so": extension(*flags, source=CODE)}) == [
        f"{severity}: was built with {name}, so the wheel is not for release"
    ]


def test_a_wheel_that_loads_its_sanitizer_first_still_imports(tmp_path):
    files = {
        "demo/_core.so": extension("-fsanitize=address", source=CODE),
        "demo/libx.so": library(needs=("libclang_rt.asan-x86_64.so",)),
        **preload.files("demo", "demo.libs/libasan.so.8"),
    }

    assert reports(tmp_path, files) == [
        "warning: was built with asan, as were 1 more, so the wheel is not for release"
    ]


def test_a_binary_that_only_mentions_a_sanitizer_is_not_reported(tmp_path):
    probing = """
        __attribute__((weak)) void __asan_init(void);
        const char *probe(void) { return __asan_init ? "__tsan_init" : 0; }
    """
    files = {
        "demo/_core.so": extension(source=probing),
        "demo/toolchain/libasan.so.8": library("void __asan_init(void) {}"),
    }

    assert not reports(tmp_path, files)
