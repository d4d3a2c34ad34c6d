"""What a check reports."""

import dataclasses
from typing import Literal

from bazelwheel import markup
from bazelwheel.examine.codes import CODES
from bazelwheel.examine.opened_sdist import SUFFIXES as SDIST_SUFFIXES

_MAX_CAUSE = 1000


@dataclasses.dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["error", "warning"]
    path: str
    """In the wheel. Empty for the whole."""
    cause: str

    @property
    def remedy(self) -> str:
        return CODES[self.code].remedy

    def as_json(self, wheel: str) -> dict[str, str]:
        whole = "The sdist" if wheel.endswith(SDIST_SUFFIXES) else "The wheel"
        message = f"{self.path or whole} {self.cause}. {self.remedy}"
        fields = {"code": self.code, "severity": self.severity}
        return fields | {"wheel": wheel, "path": self.path, "message": message}

    def as_text(self, wheel: str) -> str:
        subject = f"{wheel}: {self.path}" if self.path else wheel
        line = markup.plain(f"{subject}: {self.cause}")
        return f"{self.severity}[{self.code}]: {line}\n  {self.remedy}"


def error(code: str, path: str, cause: str) -> Finding:
    return finding(code, path, cause, breaks=True)


def warning(code: str, path: str, cause: str) -> Finding:
    return finding(code, path, cause, breaks=False)


def finding(code: str, path: str, cause: str, breaks: bool) -> Finding:
    """It is an error only if it `breaks` an upload, an install or an import."""
    shortened = cause if len(cause) <= _MAX_CAUSE else f"{cause[:_MAX_CAUSE]}..."
    return Finding(code, "error" if breaks else "warning", path, shortened)
