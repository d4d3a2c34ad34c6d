"""The values in which `check` reports a fault."""

import dataclasses
from typing import Literal

from bazelwheel import markup
from bazelwheel.examine import opened_sdist
from bazelwheel.examine.codes import CODES

_MAX_CAUSE_LENGTH = 1000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault in a wheel or an sdist, with the same fields as in `bazelwheel check --json`."""

    code: str
    """The kind of fault, such as "library-missing". A code never changes its meaning."""
    severity: Literal["error", "warning"]
    """It is "error" if the fault breaks an upload, an install or an import."""
    wheel: str
    """The path of the wheel or sdist that was checked."""
    path: str
    """The path of the faulty file in the archive, or "" if the fault is in the whole archive."""
    message: str
    """What is wrong and how to fix it, for people to read. The wording may change."""


@dataclasses.dataclass(frozen=True)
class RawFinding:
    """A fault as one check reports it. `for_file` turns it into the public `Finding`."""

    code: str
    severity: Literal["error", "warning"]
    path: str
    """The path of the faulty file in the archive, or "" if the fault is in the whole archive."""
    cause: str
    """The rest of a sentence whose subject is that file, such as "is not in RECORD"."""

    @property
    def remedy(self) -> str:
        """The advice that every finding with this code gives."""
        return CODES[self.code].remedy

    def for_file(self, file: str) -> Finding:
        """Returns the public finding. `file` is the wheel or sdist that was checked."""
        archive = "The sdist" if file.endswith(opened_sdist.SUFFIXES) else "The wheel"
        message = f"{self.path or archive} {self.cause}. {self.remedy}"
        return Finding(
            code=self.code, severity=self.severity, wheel=file, path=self.path, message=message
        )

    def as_json(self, file: str) -> dict[str, str]:
        """Returns the object that `check --json` prints for this finding."""
        return dataclasses.asdict(self.for_file(file))

    def as_text(self, file: str) -> str:
        """Returns the two lines that `check` prints for this finding."""
        subject = f"{file}: {self.path}" if self.path else file
        line = markup.plain(f"{subject}: {self.cause}")
        return f"{self.severity}[{self.code}]: {line}\n  {self.remedy}"


def error(code: str, path: str, cause: str) -> RawFinding:
    """Returns a finding that makes `check` fail."""
    return finding(code, path, cause, is_error=True)


def warning(code: str, path: str, cause: str) -> RawFinding:
    """Returns a finding that lets `check` pass."""
    return finding(code, path, cause, is_error=False)


def finding(code: str, path: str, cause: str, is_error: bool) -> RawFinding:
    """Returns an error or a warning. An error must break an upload, an install or an import."""
    if len(cause) > _MAX_CAUSE_LENGTH:
        cause = f"{cause[:_MAX_CAUSE_LENGTH]}..."
    return RawFinding(code, "error" if is_error else "warning", path, cause)
