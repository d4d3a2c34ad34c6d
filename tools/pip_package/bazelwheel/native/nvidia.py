"""Knows NVIDIA's libraries by name: which come with the driver, and which wheels hold the rest."""

import posixpath
import re

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_HASH = r"(-[0-9a-f]{8})*"
_DRIVER = re.compile(rf"lib(cuda|nvcuvid|nvidia-[a-z-]+){_HASH}\.so|(nvcuda|nvml){_HASH}\.dll")
# The version is in "libcublas.so.12" on Linux, and in "cublas64_12.dll" on Windows.
_NAME = re.compile(
    rf"(lib)?(?P<stem>[a-z]+)\w*?(_(?P<dll>\d+)(_0)?)?{_HASH}\.(so(\.(?P<so>\d+))?|dll)"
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
# From this version on, the wheels of CUDA itself have no version in their names.
_FIRST_WITHOUT_SUFFIX = 13


def is_driver(library: str) -> bool:
    """Returns whether the library is part of the driver, and so must match the user's kernel."""
    return bool(_DRIVER.match(posixpath.basename(library).lower()))


def wheel_of(library: str) -> str | None:
    """Returns a name such as "cublas" if one of NVIDIA's wheels holds that library."""
    found = _NAME.match(posixpath.basename(library).lower())
    return _WHEELS.get(found["stem"]) if found else None


def major_of_library(library: str) -> int | None:
    """Returns the major version of CUDA that a library belongs to, if its name tells that."""
    found = _NAME.match(posixpath.basename(library).lower())
    if not found or wheel_of(library) not in _VERSIONED_LIKE_CUDA:
        return None
    digits = (found["so"] or found["dll"] or "")[:2]
    return int(digits) if digits else None


def major_of_requirement(requirement: Requirement) -> int | None:
    """Returns the major version of CUDA that is in the name of one of NVIDIA's wheels."""
    found = _FOR_ONE_CUDA.fullmatch(canonicalize_name(requirement.name))
    return int(found[1]) if found else None


def supplies(requirement: Requirement, library: str) -> bool:
    """Returns whether installing the requirement installs that library of NVIDIA's."""
    name, wheel = canonicalize_name(requirement.name), wheel_of(library)
    if name == "cuda-toolkit":
        return any(each == "all" or _WHEELS.get(each) == wheel for each in requirement.extras)
    if not re.fullmatch(rf"(nvidia-)?{wheel}(-cu\d+)?", name):
        return False
    needed, named = major_of_library(library), major_of_requirement(requirement)
    return not needed or (named == needed if named else needed >= _FIRST_WITHOUT_SUFFIX)
