"""Declares the repositories with CUDA's compilers and libraries. Bazel fetches each on first use."""

load(":machines.bzl", "TARGETS", "this_host")
load(":native_repositories.bzl", "pypi_cc_library")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")

visibility("//tools/pip_package/...")

CUDA_TARGETS = [target for target in TARGETS if target.libc == "glibc"]

def _library(wheels, files, includes):
    return struct(files = files, includes = includes, wheels = wheels)

# Each wheel of CUDA 12 has a folder of its own below `nvidia`. Those of CUDA 13 share one.
CUDA_LIBRARIES = {
    "12": {
        "cublas": _library(["cublas-cu12"], ["cublas/lib/libcublas*.so.12"], ["cublas/include"]),
        "cudart": _library(
            ["cuda-runtime-cu12", "cuda-cccl-cu12", "cuda-nvcc-cu12"],
            ["cuda_runtime/lib/libcudart.so.12"],
            ["cuda_runtime/include", "cuda_cccl/include", "cuda_nvcc/include"],
        ),
        "cudnn": _library(["cudnn-cu12"], ["cudnn/lib/libcudnn.so.9"], ["cudnn/include"]),
        "nccl": _library(["nccl-cu12"], ["nccl/lib/libnccl.so.2"], ["nccl/include"]),
    },
    "13": {
        "cublas": _library(["cublas"], ["cu13/lib/libcublas*.so.13"], ["cu13/include"]),
        "cudart": _library(["cuda-runtime", "cuda-cccl", "cuda-crt"], ["cu13/lib/libcudart.so.13"], ["cu13/include", "cu13/include/cccl"]),
        "cudnn": _library(["cudnn-cu13"], ["cudnn/lib/libcudnn.so.9"], ["cudnn/include"]),
        "nccl": _library(["nccl-cu13"], ["nccl/lib/libnccl.so.2"], ["nccl/include"]),
    },
}

_NVCC_BUILD = """\
package(default_visibility = ["//visibility:public"])

exports_files(["bin/nvcc"])

filegroup(name = "files", srcs = glob(["*/**/*"]))
"""

def _nvcc_impl(repository_ctx):
    major = repository_ctx.attr.major
    lock = "hosts/{}/nvcc-12".format(this_host(repository_ctx).name) if major == "12" else "pypi/cuda" + major
    provision(repository_ctx, locks = [lock], kind = "nvcc", major = major)
    repository_ctx.file("BUILD.bazel", _NVCC_BUILD)

_nvcc = repository_rule(_nvcc_impl, attrs = {"major": attr.string()}, environ = PROVISION_ENVIRON)

def cuda_repository(library, major, target):
    """Names the repository with one of CUDA_LIBRARIES, for a member of CUDA_TARGETS."""
    return "bazelwheel_{}{}_{}".format(library, major, target.architecture)

def declare_cuda(declare):
    """Declares a compiler for each major version of CUDA, and its libraries for each target.

    Args:
      declare: A function that takes a repository rule and its attributes.
    """
    for major, libraries in CUDA_LIBRARIES.items():
        declare(_nvcc, name = "bazelwheel_nvcc" + major, major = major)
        for name, library in libraries.items():
            wheels = ["nvidia-" + wheel for wheel in library.wheels]
            for target in CUDA_TARGETS:
                declare(
                    pypi_cc_library,
                    name = cuda_repository(name, major, target),
                    deps = [] if name == "cudart" else [str(Label("//tools/pip_package/cuda:cudart" + major))],
                    hdrs = ["nvidia/{}/**".format(folder) for folder in library.includes],
                    includes = ["nvidia/" + folder for folder in library.includes],
                    lock = Label("//tools/pip_package/bazelwheel:provision/locks/pypi/cuda{}.lock".format(major)),
                    more = wheels[1:],
                    platform = target.name,
                    required = True,
                    requirement = wheels[0],
                    srcs = ["nvidia/" + file for file in library.files],
                )
