"""The steps that read pyproject.toml."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from bazelwheel.native.model import LinkSettings
from bazelwheel.pipeline import handoff
from bazelwheel.pipeline.handoff import ProjectSummary
from bazelwheel.settings import document, dynamic_fields, dynamic_version, table
from bazelwheel.wheel import core_metadata
from bazelwheel.wheel.deflate import Preset
from bazelwheel.wheel.fragment import create_fragment, in_memory


def read_metadata(
    pyproject: Path,
    data: Mapping[str, Path],
    bases: Sequence[Path],
    stamp: Path,
    debug: bool,
    variant: dynamic_fields.Variant,
    compression: Path,
    link_settings: Path,
    project: Path,
    fragment: Path,
    prepared: Path,
) -> None:
    """Reads pyproject.toml, and writes a separate output for each later step that needs part of it.

    Bazel can then skip the steps whose part has not changed. The outputs are the arguments from
    `compression` on. `data` has the files that pyproject.toml may name, keyed by those names.
    """
    contents = document.read(pyproject)
    settings = table.parse(contents, pyproject)
    fields = dynamic_fields.resolve(
        contents.get("project"), pyproject, settings.dynamic, data, variant
    )
    version = dynamic_version.resolve(contents, pyproject, settings.version, data, stamp)
    base_summaries = [handoff.read(base, ProjectSummary) for base in bases]
    pins = [f"{base.name}=={base.version}" for base in base_summaries[-1:]]
    dynamic_headers = _dynamic_headers(contents["project"].get("dynamic", ()))
    found = core_metadata.read({"project": fields}, pyproject, data, version, pins, dynamic_headers)

    default_preset = "fast" if debug else "balanced"
    preset: Preset = handoff.convert(settings.compression or default_preset, Preset)
    handoff.write_preset(compression, preset)
    handoff.write(
        link_settings,
        LinkSettings(
            found.name, settings.manylinux, settings.exclude_libs, settings.allow_undefined
        ),
    )
    summary = ProjectSummary(
        name=found.name.replace("_", "-"),
        version=found.version,
        name_and_version=f"{found.name}-{found.version}",
        bases=[base.name for base in base_summaries],
        requirements=found.requirements,
        # A debug wheel has no size limit, since it is not what users download.
        max_size=None if debug else settings.max_size,
        notes=[f"warning: {warning}" for warning in found.warnings],
    )
    handoff.write(project, summary)
    create_fragment(fragment, in_memory(found.files, str(pyproject)), preset)

    # The pip backend needs these files before anything is compiled.
    dist_info = prepared / f"{summary.name_and_version}.dist-info"
    for path, content in found.files.items():
        (dist_info / path).parent.mkdir(parents=True, exist_ok=True)
        (dist_info / path).write_bytes(content)
    if settings.version and (settings.version.stamp or settings.version.tag):
        from_tag = {dynamic_version.TAG_KEY: found.version} if settings.version.tag else {}
        handoff.write(prepared / "stamp.json", dynamic_version.portable_stamp(stamp) | from_tag)


def validate(pyproject: Path) -> None:
    """Raises for the mistakes in [project] that can be found before Bazel starts."""
    contents = document.read(pyproject)
    if "project" not in contents:
        return  # The rule may read another pyproject.toml.
    settings = table.parse(contents, pyproject)
    declared = dynamic_fields.declared(contents["project"], pyproject, settings.dynamic)
    dynamic_version.check_source(contents, pyproject, settings.version)

    # Only the rule knows which files are in its `data`, so skip the fields that name a file.
    fields = {
        key: value for key, value in contents["project"].items() if not _names_file(key, value)
    }
    is_dynamic = "version" in declared
    fields["dynamic"] = ["version"] if is_dynamic else []
    core_metadata.read({"project": fields}, pyproject, {}, Version("0") if is_dynamic else None)


def fill_version_template(
    pyproject: Path, data: Mapping[str, Path], stamp: Path, template: Path, output: Path
) -> None:
    """Copies `template`, filling in @VERSION@ and its parts, such as @VERSION_MAJOR@."""
    contents = document.read(pyproject)
    settings = table.parse(contents, pyproject)
    dynamic_fields.declared(contents.get("project"), pyproject, settings.dynamic)
    version = dynamic_version.resolve(contents, pyproject, settings.version, data, stamp)
    if not version:
        version = dynamic_version.parse(str(contents["project"].get("version", "")), str(pyproject))

    values = {
        "": version,
        "_MAJOR": version.major,
        "_MINOR": version.minor,
        "_PATCH": version.micro,
    }
    text = template.read_bytes()
    for suffix, value in values.items():
        text = text.replace(f"@VERSION{suffix}@".encode(), str(value).encode())
    output.write_bytes(text)


def _dynamic_headers(dynamic: Sequence[str]) -> list[str]:
    """Returns the METADATA headers to mark as Dynamic, given the `dynamic` list of [project].

    A select() may produce other requirements in another build, and an sdist has to declare that.
    """
    if "optional-dependencies" in dynamic:
        return ["Requires-Dist", "Provides-Extra"]
    return ["Requires-Dist"] if "dependencies" in dynamic else []


def _names_file(key: str, value: object) -> bool:
    if isinstance(value, dict):
        return key in ("license", "readme") and "file" in value
    return (key, type(value)) in (("license-files", list), ("readme", str))
