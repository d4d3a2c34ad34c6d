load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "cuda_library", "py_extension")

REQUIREMENTS = {
    "12": [
        "nvidia-cublas-cu12>=12.9,<13",
        "nvidia-cuda-runtime-cu12>=12.9,<13",
    ],
    "13": [
        "nvidia-cublas>=13.1,<14",
        "nvidia-cuda-runtime>=13.0,<14",
    ],
}

py_extension(
    name = "vectors/_cpu",
    srcs = [
        "binding.h",
        "cpu.cc",
    ],
    limited_api = "3.11",
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [
        "vectors/__init__.py",
        ":vectors/_cpu",
    ],
)

[
    (
        cuda_library(
            name = "kernel" + cuda,
            srcs = ["kernel.cu"],
            hdrs = ["kernel.h"],
            architectures = [
                "sm_80",
                "sm_90",
                "compute_90",
            ],
            cuda = cuda,
        ),
        py_extension(
            name = "vectors_cuda%s/_axpy" % cuda,
            srcs = [
                "axpy.cc",
                "binding.h",
                "device.h",
            ],
            limited_api = "3.11",
            deps = [":kernel" + cuda],
        ),
        py_extension(
            name = "vectors_cuda%s/_dot" % cuda,
            srcs = [
                "binding.h",
                "device.h",
                "dot.cc",
            ],
            limited_api = "3.11",
            deps = ["@bazelwheel//tools/pip_package/cuda:cublas" + cuda],
        ),
        build_pip_package(
            name = "cuda" + cuda,
            base = ":wheel",
            distribution = "vectors-cuda" + cuda,
            files = {"plugin.py": "vectors_cuda%s/__init__.py" % cuda},
            pyproject = "pyproject.toml",
            requires = requirements,
            deps = [
                ":vectors_cuda%s/_axpy" % cuda,
                ":vectors_cuda%s/_dot" % cuda,
            ],
        ),
    )
    for cuda, requirements in REQUIREMENTS.items()
]
