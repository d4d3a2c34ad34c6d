"""Knows NVIDIA's libraries by name: which come with the driver, and which wheels hold the rest."""

import posixpath
import re

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_HASH = r"(-[0-9a-f]{8})*"
_DRIVER_PARTS = "cfg|encode|fbc|gpucomp|ml|nvvm|opticalflow|ptxjitcompiler"
_DRIVER = re.compile(
    rf"lib(cuda|nvcuvid|nvoptix|nvidia-({_DRIVER_PARTS})){_HASH}\.so\.\d|(nvcuda|nvml){_HASH}\.dll"
)
# The version is in "libcublas.so.12" on Linux, and in "cublas64_12.dll" on Windows. Only cuDNN and
# NVSHMEM have parts with longer names, such as "libcudnn_ops.so.9".
_STEM = r"(?P<stem>[a-z]+)(?:(?:(?<=cudnn)|(?<=nvshmem))_[a-z_]+)?"
_NAMES = (
    re.compile(rf"lib{_STEM}{_HASH}\.so\.(?P<version>\d+)"),
    re.compile(rf"{_STEM}64_(?P<version>\d+)(_0)?{_HASH}\.dll"),
)
# This maps a library to its wheel, without the "nvidia-" in front and the "-cu12" behind.
_WHEELS = {
    "cublas": "cublas",
    "cublaslt": "cublas",
    "cudart": "cuda-runtime",
    "cudnn": "cudnn",
    "cufft": "cufft",
    "cufile": "cufile",
    "cupti": "cuda-cupti",
    "curand": "curand",
    "cusolver": "cusolver",
    "cusparse": "cusparse",
    "cusparselt": "cusparselt",
    "cutensor": "cutensor",
    "nccl": "nccl",
    "nvjitlink": "nvjitlink",
    "nvrtc": "cuda-nvrtc",
    "nvshmem": "nvshmem",
}
# Only these have CUDA's own major version in their names.
_VERSIONED_LIKE_CUDA = ("cublas", "cuda-cupti", "cuda-nvrtc", "cuda-runtime", "nvjitlink")
_FOR_ONE_CUDA = re.compile(r"(?:nvidia-.*|cutensor)-cu(\d+)")
_NOT_IN_TOOLKIT = ("cudnn", "cusparselt", "cutensor", "nccl", "nvshmem")
_SHARED_FOLDER = re.compile(r"nvidia/cu\d+/")
# From this version on, CUDA's own wheels have no version in their names, and share a folder.
_FIRST_WITHOUT_SUFFIX = 13


def is_driver(library: str) -> bool:
    """Returns whether the library is part of the driver, and so must match the user's kernel."""
    return bool(_DRIVER.match(posixpath.basename(library).lower()))


def wheel_of(library: str) -> str | None:
    """Returns a name such as "cublas" if one of NVIDIA's wheels holds that library."""
    found = _parsed(library)
    return _WHEELS.get(found["stem"]) if found else None


def major_of_library(library: str) -> int | None:
    """Returns the major version of CUDA that a library belongs to, if its name tells that."""
    found = _parsed(library)
    if not found or wheel_of(library) not in _VERSIONED_LIKE_CUDA:
        return None
    # Some names have the minor version too, as "cudart64_92.dll" and "cudart64_110.dll" do.
    digits = found["version"]
    return int(digits[:2] if digits.startswith("1") else digits[0])


def is_folder_of(folder: str, library: str) -> bool:
    """Returns whether NVIDIA's wheel may install the library in that folder of site-packages."""
    major, shared = major_of_library(library), _SHARED_FOLDER.match(folder)
    if major and (shared or major >= _FIRST_WITHOUT_SUFFIX):
        return folder.startswith(f"nvidia/cu{major}/")
    return folder.startswith("nvidia/")


def major_of_requirement(requirement: Requirement) -> int | None:
    """Returns the major version of CUDA that is in the name of one of NVIDIA's wheels."""
    found = _FOR_ONE_CUDA.fullmatch(canonicalize_name(requirement.name))
    return int(found[1]) if found else None


def supplies(requirement: Requirement, library: str) -> bool:
    """Returns whether installing the requirement installs that library of NVIDIA's."""
    name, wheel = canonicalize_name(requirement.name), wheel_of(library)
    if not wheel:
        return False
    if name == "cuda-toolkit":
        wanted = {_WHEELS.get(each, each) for each in requirement.extras}
        major = major_of_library(library)
        releases = (f"{major}.{minor}.{patch}" for minor in range(20) for patch in range(5))
        has_version = not major or any(map(requirement.specifier.contains, releases))
        return has_version and wheel not in _NOT_IN_TOOLKIT and bool(wanted & {"all", wheel})
    if not re.fullmatch(rf"(nvidia-)?{wheel}(-cu\d+)?", name):
        return False
    needed, named = major_of_library(library), major_of_requirement(requirement)
    return not needed or (named == needed if named else needed >= _FIRST_WITHOUT_SUFFIX)


def _parsed(library: str) -> re.Match[str] | None:
    name = posixpath.basename(library).lower()
    return next(filter(None, (pattern.match(name) for pattern in _NAMES)), None)
