"""Finds what PyPI would refuse in core metadata and entry points, using the libraries PyPI uses.

The rules are those of `forklift/metadata.py` and `forklift/legacy.py` in Warehouse, PyPI's source.
Most of the libraries are slow to import, so each is imported only when a field calls for it.
"""

import configparser
import email.utils
import io
import os
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from packaging.metadata import Metadata, RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement

_METADATA_VERSIONS = ("1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5")
_MAX_SUMMARY, _MAX_LABEL = 512, 32
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_SCRIPT_NAME = re.compile(r"[\w.-]+")
_REFERENCE = re.compile(r"[\w.]+(\s*:\s*[\w.]+)?\s*(\[[^\]]*\])?")
# PyPI keeps only the body of the page that docutils writes. Without a template and style sheets,
# docutils opens none of its own files, so it can be imported from a zip file. Its configuration
# files are disabled too, so that a local docutils.conf cannot change the result.
_DOCUTILS_WITHOUT_FILES = {"template": os.devnull, "stylesheet_path": [], "_disable_config": True}


class Fault(NamedTuple):
    """One way in which a metadata file breaks PyPI's rules."""

    code: str
    """The code under which `bazelwheel check` reports it."""
    cause: str
    """The rest of a sentence whose subject is the file, such as "has the local version 1+cpu"."""
    breaks: bool = True
    """Whether it makes an upload or an install fail. Otherwise it deserves only a warning."""


def faults(metadata: bytes) -> Iterator[Fault]:
    """Yields the faults of a wheel's METADATA or an sdist's PKG-INFO."""
    try:
        raw, unparsed = _as_twine_reads(metadata)
    except (AssertionError, RecursionError, ValueError) as problem:
        yield _invalid(f"cannot be parsed ({type(problem).__name__})")
        return
    for name in unparsed:
        yield _invalid(f"has the field {name!r}, which is unknown, repeated or malformed")
    yield from _specification_faults(raw)
    kept = _as_pypi_keeps(raw)
    yield from _single_field_faults(kept)
    yield from _requirement_faults(kept)
    yield from _url_faults(kept)
    yield from _email_faults(kept)
    yield from _classifier_faults(kept)
    yield from _description_faults(kept)


def license_files(raw: RawMetadata) -> list[str]:
    """Returns the licence files that PyPI looks for in the archive.

    setuptools wrote License-File long before Metadata-Version 2.4 defined it, so twine ignores
    that field in older versions.
    """
    return raw.get("license_files", []) if raw.get("metadata_version", "") >= "2.4" else []


def entry_point_faults(entry_points: bytes) -> Iterator[Fault]:
    """Yields the faults of entry_points.txt. Only a bad script stops an upload or an install."""
    parser = _CaseSensitiveParser(delimiters=["="], interpolation=None, default_section="\0")
    try:
        parser.read_string(entry_points.decode(), "entry points")
    except (AttributeError, configparser.Error, UnicodeError) as problem:
        yield Fault("entry-points", f"is not an INI file in UTF-8 ({problem})")
        return
    for group in parser.sections():
        is_script = group in _SCRIPT_GROUPS
        for name, reference in parser.items(group):
            is_runnable = ":" in reference and _SCRIPT_NAME.fullmatch(name)
            if not _REFERENCE.fullmatch(reference) or (is_script and not is_runnable):
                cause = f"has the malformed entry {name} = {reference} in [{group}]"
                yield Fault("entry-points", cause, breaks=is_script)


class _CaseSensitiveParser(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _invalid(cause: str, breaks: bool = True) -> Fault:
    return Fault("metadata-invalid", cause, breaks)


def _as_twine_reads(metadata: bytes) -> tuple[RawMetadata, list[str]]:
    raw, unparsed = parse_email(metadata)
    if not license_files(raw):
        raw.pop("license_files", None)
    return raw, sorted(unparsed)


def _as_pypi_keeps(raw: RawMetadata) -> RawMetadata:
    """Drops the fields that PyPI ignores: empty ones, and those that distutils set to UNKNOWN."""

    def is_dropped(value: object) -> bool:
        values = value if isinstance(value, list) else [value]
        return values == [""] or any(str(each).strip() == "UNKNOWN" for each in values[-1:])

    return cast(RawMetadata, {name: value for name, value in raw.items() if not is_dropped(value)})


def _specification_faults(raw: RawMetadata) -> Iterator[Fault]:
    try:
        parsed = Metadata.from_raw(raw)
    except ExceptionGroup as group:
        yield from (_invalid(f"is invalid: {each}") for each in group.exceptions)
    except (RecursionError, ValueError) as problem:
        yield _invalid(f"cannot be parsed ({type(problem).__name__})")
    else:
        if parsed.metadata_version not in _METADATA_VERSIONS:
            yield _invalid(f"has Metadata-Version {parsed.metadata_version}, too new for PyPI")


def _single_field_faults(raw: RawMetadata) -> Iterator[Fault]:
    if "+" in raw.get("version", ""):
        yield Fault("version-local", f"has the local version {raw['version']}")
    if len(raw.get("summary", "")) > _MAX_SUMMARY:
        yield _invalid(f"has a summary of more than {_MAX_SUMMARY} characters")
    if raw.get("license") and raw.get("license_expression"):
        yield Fault("license-conflict", "has both License and License-Expression")


def _requirement_faults(raw: RawMetadata) -> Iterator[Fault]:
    # packaging validates the syntax of Requires-Dist, but not of Provides-Dist or Obsoletes-Dist.
    unchecked = dict.fromkeys([*raw.get("provides_dist", ()), *raw.get("obsoletes_dist", ())])
    for text in [*raw.get("requires_dist", ()), *unchecked]:
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, RecursionError):
            if text in unchecked:
                yield _invalid(f"provides or obsoletes {text!r}, which is not a valid requirement")
        else:
            if requirement.url:
                yield Fault("requirement-url", f"requires {requirement.name} from a URL")


def _url_faults(raw: RawMetadata) -> Iterator[Fault]:
    labelled = raw.get("project_urls", {})
    for label in labelled:
        if not 0 < len(label) <= _MAX_LABEL:
            cause = f"has the URL label {label!r}, which must have 1 to {_MAX_LABEL} characters"
            yield _invalid(cause)
    for url in [*labelled.values(), raw.get("home_page"), raw.get("download_url")]:
        if url is not None and not _is_web_address(url):
            yield _invalid(f"has the URL {url!r}, which is not a valid http or https address")


def _is_web_address(url: str) -> bool:
    import rfc3986.exceptions
    import rfc3986.validators

    validator = rfc3986.validators.Validator()
    validator.require_presence_of("scheme").allow_schemes("http", "https")
    validator.check_validity_of("scheme", "host", "port", "path", "query")
    try:
        validator.validate(rfc3986.uri_reference(url).normalize())
    except (rfc3986.exceptions.RFC3986Exception, ValueError):
        return False
    return True


def _email_faults(raw: RawMetadata) -> Iterator[Fault]:
    for field in filter(None, [raw.get("author_email"), raw.get("maintainer_email")]):
        import email_validator

        try:
            addresses = [address for _, address in email.utils.getaddresses([field]) if address]
        except RecursionError:
            yield _invalid("has an email address whose comments are nested too deeply")
            continue
        for address in addresses:
            try:
                email_validator.validate_email(address, check_deliverability=False)
            except email_validator.EmailNotValidError as problem:
                cause = f"has the email address {address!r}: {str(problem).rstrip('.')}"
                # PyPI's parser gives up on a list of addresses, and so lets any list pass.
                yield _invalid(cause, breaks=len(addresses) == 1)


def _classifier_faults(raw: RawMetadata) -> Iterator[Fault]:
    import trove_classifiers

    for classifier in raw.get("classifiers", ()):
        if classifier in trove_classifiers.deprecated_classifiers:
            yield Fault("classifier", f"has the deprecated classifier {classifier!r}")
        elif classifier not in trove_classifiers.classifiers:
            yield Fault("classifier", f"has the unknown classifier {classifier!r}")


def _description_faults(raw: RawMetadata) -> Iterator[Fault]:
    """Yields a fault if the description has invalid markup or renders as nothing."""
    kind = raw.get("description_content_type", "text/x-rst").partition(";")[0].strip().lower()
    if not (text := raw.get("description")):
        return
    if kind == "text/markdown":
        import readme_renderer.markdown

        if readme_renderer.markdown.render(text) is None:
            yield Fault("description", "has a description whose Markdown renders as nothing")
    elif kind == "text/x-rst" and (reason := _restructured_text_fault(text)):
        cause = f"has a description that does not render as reStructuredText ({reason})"
        yield Fault("description", cause)


def _restructured_text_fault(text: str) -> str | None:
    import readme_renderer.rst

    readme_renderer.rst.SETTINGS.update(_DOCUTILS_WITHOUT_FILES)
    reasons = io.StringIO()
    try:
        if readme_renderer.rst.render(text, stream=reasons) is not None:
            return None
    except RecursionError:
        return "it is nested too deeply"
    first_line = reasons.getvalue().strip().partition("\n")[0]
    return first_line.removeprefix("<string>:") or "docutils gives no reason"
