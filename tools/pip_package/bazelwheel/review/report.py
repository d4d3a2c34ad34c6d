"""The result of a review."""

import dataclasses
from collections.abc import Sequence

from bazelwheel.review.findings import Finding
from bazelwheel.review.stage import Stage
from bazelwheel.review.testing import Outcome


@dataclasses.dataclass
class Report:
    labels: Sequence[str]
    candidates: Sequence[str]
    """Who would review it, once it is ready."""
    findings: list[Finding]
    scope: str = "Nothing was built."
    tests: list[Outcome] = dataclasses.field(default_factory=list)
    wheel: str = ""
    """How it differs from the base's, in Markdown."""
    stage: Stage | None = None

    @property
    def verdict(self) -> str:
        severities = {finding.severity for finding in self.findings}
        if "rejection" in severities:
            return "rejected"
        return "changes-requested" if "error" in severities else "ready"

    @property
    def reviewers(self) -> Sequence[str]:
        return self.candidates if self.verdict == "ready" else []
