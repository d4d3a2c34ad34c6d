"""Finds what may keep a wheel's CUDA code from running.

Each of these wheels works on some machines, so each finding is a warning.
"""

import collections
from collections.abc import Iterator

from bazelwheel.examine.findings import RawFinding, warning
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.markup import some
from bazelwheel.native import gpu_code, nvidia


def check(wheel: Wheel) -> Iterator[RawFinding]:
    """Yields the findings about GPU code and NVIDIA's libraries."""
    for path, sizes in wheel.gpu_code.items():
        if not any(map(gpu_code.serves_future_gpus, sizes)):
            cause = f"has GPU code for {', '.join(sizes)}, and no PTX for later GPUs"
            yield warning("cuda-no-ptx", path, cause)
    for path in wheel.binaries:
        # A toolkit's stubs only serve the linker, and lie in a folder that no loader searches.
        if nvidia.is_driver(path) and "/stubs/" not in path:
            yield warning("cuda-driver", path, "is part of NVIDIA's driver")
    yield from _mixed_versions(wheel)
    for library in sorted(wheel.needed_libraries - wheel.library_names):
        if nvidia.wheel_of(library) and not is_required(wheel, library):
            cause = f"needs {library}, which it neither holds nor requires a wheel for"
            yield warning("cuda-requirement", "", cause)


def is_required(wheel: Wheel, library: str) -> bool:
    """Returns whether one of the wheel's requirements, in any extra, has that NVIDIA library."""
    return any(nvidia.supplies(requirement, library) for requirement in wheel.requirements)


def _mixed_versions(wheel: Wheel) -> Iterator[RawFinding]:
    names = collections.defaultdict(set)
    for library in wheel.needed_libraries:
        names[nvidia.major_of_library(library)].add(library)
    for requirement in wheel.requirements:
        # Extras are how a project offers a choice between versions.
        if "extra" not in str(requirement.marker):
            names[nvidia.major_of_requirement(requirement)].add(requirement.name)
    if len(majors := sorted(filter(None, names))) > 1:
        uses = " and ".join(f"CUDA {major} ({some(names[major])})" for major in majors)
        yield warning("cuda-mixed", "", f"needs {uses}")
