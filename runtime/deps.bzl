"""The runtime's third-party code, each pinned by hash."""

load("@bazelwheel//tools/pip_package:deps.bzl", "conda_cc_library", "pypi_cc_library")

_OPENBLAS = {
    "aarch64": "4692c659e2c4bd1546c10f481aebb256beb600d3db3e76a25393fd50e71926ff",
    "x86_64": "39441e1d14e4606bfef29e4ba2460ac81da1f31de08b47e39944167867fb7511",
}
_UPB_HEADERS = ["include/upb/**", "include/utf8_range.h"]

def axletree_dependencies():
    """Declares the repositories that //runtime builds with."""
    pypi_cc_library(
        name = "nanobind",
        requirement = "nanobind==3.1.0",
        sha256 = ["96984dbe8154ffb86e653b1b60aaeed6985c710c5e75ad0279eb87943c66292d"],
        # nb_combined.cpp, which the extension compiles, includes the other sources.
        hdrs = [
            "nanobind/ext/robin_map/include/**",
            "nanobind/include/**",
            "nanobind/src/*",
        ],
        includes = [
            "nanobind/ext/robin_map/include",
            "nanobind/include",
        ],
    )
    for arch, sha256 in _OPENBLAS.items():
        pypi_cc_library(
            name = "openblas_" + arch,
            arch = arch,
            requirement = "scipy-openblas32==0.3.34.481.6",
            sha256 = [sha256],
            hdrs = ["scipy_openblas32/include/*.h"],
            includes = ["scipy_openblas32/include"],
            srcs = ["scipy_openblas32/lib/libscipy_openblas.so"],
        )
    conda_cc_library(
        name = "dlpack",
        packages = {
            "linux-64/dlpack-1.3-hecca717_0.conda": "537cc39a2e0df25025b5a39efcf94439a68487cfa3b7dc04d85035749827ff7e",
        },
        hdrs = ["include/dlpack/*.h"],
        includes = ["include"],
    )

    conda_cc_library(
        name = "xsimd",
        packages = {
            "linux-64/xsimd-14.2.0-h171cf75_0.conda": "6eadb2d1dcf732e9f3fd1a21a41d8524f0a712f603a32861efc5efdcd97da3c9",
        },
        hdrs = ["include/xsimd/**"],
        includes = ["include"],
    )

    # Protobuf's small C runtime. None of the C++ libraries in these packages is linked.
    conda_cc_library(
        name = "upb_x86_64",
        packages = {
            "linux-64/libprotobuf-6.33.5-h2b00c02_0.conda": "afbf195443269ae10a940372c1d37cda749355d2bd96ef9587a962abd87f2429",
            "linux-64/libprotobuf-static-6.33.5-h2b00c02_0.conda": "f488fcf0e5d3be0791888d8a87947c4ea3ef7c51f885bbb23bd705d71336ef3c",
        },
        hdrs = _UPB_HEADERS,
        includes = ["include"],
        srcs = [
            "lib/libupb.a",
            "lib/libutf8_range.a",
        ],
    )

    # conda-forge has no static utf8_range for aarch64.
    conda_cc_library(
        name = "upb_aarch64",
        packages = {
            "linux-aarch64/libprotobuf-6.33.5-h1f88751_0.conda": "f68780642c215b93f4991c43d88ab0af8a08e66826e68affc65b8905cc21d86b",
        },
        hdrs = _UPB_HEADERS,
        includes = ["include"],
        srcs = [
            "lib/libupb.a",
            "lib/libutf8_range.so.33.5.0",
        ],
    )

    # Header-only. GoogleTest is packaged only as shared libraries that need a newer libstdc++.
    conda_cc_library(
        name = "doctest",
        packages = {
            "linux-64/doctest-2.5.2-hb700be7_0.conda": "936184384266b0cfc4ddfc01672522ed25dca292154612c4a6b220799ab25203",
        },
        hdrs = ["include/doctest/doctest.h"],
        includes = ["include"],
    )
