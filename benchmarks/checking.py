"""`bazelwheel check` beside `auditwheel show`, on one published wheel."""

from pathlib import Path

from benchmarks import measure, published
from benchmarks.measure import Cost


def compare(requirement: str, scratch: Path) -> tuple[Cost, Cost]:
    wheel = published.download(requirement, scratch / "checked")
    measure.command("bazelwheel", "check", wheel)  # The first run fetches its libraries.
    return (
        measure.typical(lambda: measure.command("auditwheel", "show", wheel)),
        measure.typical(lambda: measure.command("bazelwheel", "check", wheel)),
    )
