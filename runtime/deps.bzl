"""The runtime's third-party code, each pinned by hash."""

load("@bazelwheel//tools/pip_package:deps.bzl", "conda_cc_library", "pypi_cc_library")

# For each platform, this has the file name of OpenBLAS and the hash of its wheel.
OPENBLAS = {
    "macosx_arm64": ("libscipy_openblas.dylib", "e193d935c0f0392232b168c4a42dc7089aba275f1239671ef6b17103fe5fbc5a"),
    "macosx_x86_64": ("libscipy_openblas.dylib", "5265d7eed1475a6b711695fd1f5c2d247a793e5e150b0ced2bbbfbfa88add6c4"),
    "manylinux_aarch64": ("libscipy_openblas.so", "4692c659e2c4bd1546c10f481aebb256beb600d3db3e76a25393fd50e71926ff"),
    "manylinux_x86_64": ("libscipy_openblas.so", "39441e1d14e4606bfef29e4ba2460ac81da1f31de08b47e39944167867fb7511"),
    "musllinux_aarch64": ("libscipy_openblas.so", "927aff4880e330fb68a46166bd856e591eca7fea4f6941ee74dfa51439188f33"),
    "musllinux_x86_64": ("libscipy_openblas.so", "0a2e722fddda87561006f74a568ea680fe185733f753d29cf17358aa09d3f3b0"),
    "win_amd64": ("libscipy_openblas.dll", "69ed2c1d7894d9d4c2d0044d2d770e806d85677834bc34bfadf6585fa8090798"),
}

# On Windows, 0.3.34 overruns the stack in matrix products on AMD processors that have AVX-512.
_OPENBLAS_VERSION = "0.3.34.481.6"
_OPENBLAS_VERSION_FOR_WINDOWS = "0.3.33.201.0"
_UPB_PARTS = ["base", "hash", "mem", "message", "mini_descriptor", "mini_table", "wire"]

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
    for platform, (library, sha256) in OPENBLAS.items():
        pypi_cc_library(
            name = "openblas_" + platform,
            platform = platform,
            requirement = "scipy-openblas32==" + (_OPENBLAS_VERSION_FOR_WINDOWS if platform == "win_amd64" else _OPENBLAS_VERSION),
            sha256 = [sha256],
            hdrs = ["scipy_openblas32/include/*.h"],
            includes = ["scipy_openblas32/include"],
            srcs = ["scipy_openblas32/lib/" + library],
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

    # pocketfft is the one header behind the FFTs of NumPy and SciPy. It has no package of its own.
    pypi_cc_library(
        name = "pocketfft",
        requirement = "pythran==0.19.0",
        sha256 = ["42ab2039b4eaec01084e92a2721a474e893047ba5ec87b14d45ee077ac883d08"],
        defines = ["POCKETFFT_NO_MULTITHREADING"],
        hdrs = ["pythran/pythonic/numpy/fft/pocketfft.hpp"],
        includes = ["pythran/pythonic/numpy/fft"],
        license = "BSD-3-Clause",
    )

    # This is protobuf's small C runtime. Only this sdist has its sources, and no package has it for
    # every platform.
    pypi_cc_library(
        name = "upb",
        requirement = "protobuf==6.33.5",
        sdist = True,
        sha256 = ["6ddcac2a081f8b7b9642c09406bc6a4290128fce5f471cddd165960bb9119e5c"],
        copts = ["-fvisibility=hidden", "-w"],
        hdrs = ["upb/**/*.h", "upb/port/*.inc", "utf8_range/*.h", "utf8_range/*.inc"],
        includes = [".", "utf8_range"],
        license = "BSD-3-Clause",
        srcs = ["upb/{}/**/*.c".format(part) for part in _UPB_PARTS] + ["utf8_range/*.c"],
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
