"""METADATA and entry_points.txt, by the rules of PyPI's upload handler."""

import configparser
import email.utils
import io
import re
import urllib.parse
from collections.abc import Iterator

import trove_classifiers
from packaging import metadata
from packaging.requirements import InvalidRequirement, Requirement

from bazelwheel.checks.findings import Finding, error, finding
from bazelwheel.reading.wheel import MAX_METADATA_BYTES, Wheel

_MAX_SUMMARY, _MAX_LABEL = 512, 32
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_REFERENCE = re.compile(r"[\w.]+(\s*:\s*[\w.]+)?\s*(\[[^\]]*\])?")

_Faults = Iterator[tuple[str, str]]


def check(wheel: Wheel) -> Iterator[Finding]:
    path, raw = f"{wheel.dist_info}/METADATA", wheel.metadata
    if wheel.metadata_text is None:
        yield error("metadata-invalid", path, "is absent, damaged or larger than 2 MiB")
    else:
        faults = (_by_the_standard(wheel), _by_pypi(wheel), _links(raw), _classifiers(raw))
        yield from (error(code, path, cause) for each in faults for code, cause in each)
        yield from (error("description", path, cause) for cause in _description(raw))
    yield from _entry_points(wheel)


def _by_the_standard(wheel: Wheel) -> _Faults:
    try:
        metadata.Metadata.from_email(wheel.metadata_text or b"")
    except ExceptionGroup as group:
        for each in group.exceptions:
            # setuptools wrote License-File long before it was standard, so twine drops it there.
            if not str(each).startswith("license-file introduced in"):
                yield "metadata-invalid", f"is invalid: {each}"
    except (AssertionError, RecursionError, ValueError) as problem:
        yield "metadata-invalid", f"cannot be parsed ({type(problem).__name__})"


def _by_pypi(wheel: Wheel) -> _Faults:
    raw = wheel.metadata
    if "+" in raw.get("version", ""):
        yield "version-local", f"has the local version {raw['version']}"
    if len(raw.get("summary", "")) > _MAX_SUMMARY:
        yield "metadata-invalid", f"has a summary of more than {_MAX_SUMMARY} characters"
    if raw.get("license") and raw.get("license_expression"):
        yield "license-conflict", "has both License and License-Expression"
    requirements = list(wheel.requirements)
    for text in [*raw.get("provides_dist", ()), *raw.get("obsoletes_dist", ())]:
        try:
            requirements.append(Requirement(text))
        except (InvalidRequirement, RecursionError):
            yield "metadata-invalid", f"provides or obsoletes {text!r}, which is no requirement"
    for requirement in requirements:
        if requirement.url:
            yield "requirement-url", f"requires {requirement.name} from a URL"
    # Before version 2.4 the field was an extension with no fixed folder.
    for name in raw.get("license_files", ()) if raw.get("metadata_version", "") >= "2.4" else ():
        if f"{wheel.dist_info}/licenses/{name}" not in wheel.by_path:
            yield "license-file-missing", f"names the License-File {name}, which is absent"


def _links(raw: metadata.RawMetadata) -> _Faults:
    labelled = raw.get("project_urls", {})
    for label in labelled:
        if not 0 < len(label) <= _MAX_LABEL:
            yield "metadata-invalid", f"has the URL label {label!r}, not of 1 to 32 characters"
    # twine drops empty fields, and older tools wrote UNKNOWN for them.
    single = {raw.get("home_page", ""), raw.get("download_url", "")} - {"", "UNKNOWN"}
    for url in [*labelled.values(), *sorted(single)]:
        if not _is_web_address(url):
            yield "metadata-invalid", f"has the URL {url!r}, which is not http or https"
    for field in (raw.get("author_email", ""), raw.get("maintainer_email", "")):
        if field != "UNKNOWN" and (problem := _email_problem(field)):
            yield "metadata-invalid", f"has the email address {field!r}: {problem}"


def _is_web_address(url: str) -> bool:
    try:
        return urllib.parse.urlsplit(url).scheme in ("http", "https")
    except ValueError:
        return False


def _email_problem(field: str) -> str | None:
    if not (address := email.utils.parseaddr(field[:1000])[1]):
        return None
    import email_validator  # Slow to import.

    try:
        email_validator.validate_email(address, check_deliverability=False)
    except email_validator.EmailNotValidError as problem:
        return str(problem).rstrip(".")
    return None


def _classifiers(raw: metadata.RawMetadata) -> _Faults:
    for classifier in raw.get("classifiers", ()):
        if classifier in trove_classifiers.deprecated_classifiers:
            yield "classifier", f"has the deprecated classifier {classifier!r}"
        elif classifier not in trove_classifiers.classifiers:
            yield "classifier", f"has the unknown classifier {classifier!r}"


def _description(raw: metadata.RawMetadata) -> Iterator[str]:
    """Markdown and plain text always render."""
    text, kind = raw.get("description", ""), raw.get("description_content_type", "text/x-rst")
    if not text.strip() or kind.partition(";")[0].strip().lower() != "text/x-rst":
        return
    import readme_renderer.rst  # Slow to import.

    reasons = io.StringIO()
    try:
        rendered = readme_renderer.rst.render(text, stream=reasons)
    except RecursionError:
        rendered = None
    if rendered is None:
        reason = reasons.getvalue().strip().partition("\n")[0].removeprefix("<string>:")
        yield f"has a description that does not render as reStructuredText ({reason})"


class _CaseSensitive(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _entry_points(wheel: Wheel) -> Iterator[Finding]:
    path = f"{wheel.dist_info}/entry_points.txt"
    parser = _CaseSensitive(delimiters=["="], interpolation=None, default_section="\0")
    try:
        parser.read_string((wheel.read(path, MAX_METADATA_BYTES) or b"").decode(), "entry points")
    except (AttributeError, configparser.Error, UnicodeError) as problem:
        yield error("entry-points", path, f"is not an INI file in UTF-8 ({problem})")
        return
    for group in parser.sections():
        is_script = group in _SCRIPT_GROUPS
        for name, reference in parser.items(group):
            is_runnable = ":" in reference and re.fullmatch(r"[\w.-]+", name)
            if not _REFERENCE.fullmatch(reference) or (is_script and not is_runnable):
                cause = f"has the malformed entry {name} = {reference} in [{group}]"
                yield finding("entry-points", path, cause, breaks=is_script)
