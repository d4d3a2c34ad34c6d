"""A project with the flags to build it. Every Bazel command on a project goes through here."""

import dataclasses
import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from bazelwheel.bazel import defaults, events, invoke, rules, workspace
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.provision import action_runtime, cache
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.settings import document, sdist_record, table

Groups = Mapping[str, Sequence[events.Output]]
"""The files of each output group of a build."""
_Result = TypeVar("_Result")

_BAZEL_USAGE_STATUS = 2
_BAZEL_PARTIAL_STATUS = 3
_ATTEMPTS = 3
# We read these outputs, so they must reach this machine even with --remote_download_minimal.
_OUTPUTS_TO_DOWNLOAD = (
    r".*\.((dist|symbols)(/.*)?|parts/(\w*notes\.txt|listing\.json|prepared(/.*)?))"
)


@dataclasses.dataclass(frozen=True)
class Project:
    """A pyproject.toml in a Bazel workspace, and the config and flags to build it with."""

    folder: Path
    """The folder that holds its pyproject.toml."""
    root: Path
    """The root folder of the Bazel workspace that it lies in."""
    settings: table.Settings
    config: str
    flags: Sequence[str]
    provisioner: Provisioner

    @classmethod
    def open(
        cls, folder: Path, config: str, flags: Sequence[str], provisioner: Provisioner
    ) -> "Project":
        """Reads the project in `folder`, which may also be the top of an unpacked sdist."""
        provisioner.host.require_supported()
        if record := sdist_record.read(folder):
            folder, flags = folder / record.project, [*record.bazel_flags(), *flags]
        pyproject = folder / "pyproject.toml"
        if not pyproject.is_file():
            remedy = "Name the project's folder, or start one with `bazelwheel init`."
            raise UsageError(pyproject, "does not exist", remedy)
        settings = table.parse(document.read(pyproject), pyproject)
        return cls(
            folder.resolve(), workspace.require(folder), settings, config, flags, provisioner
        )

    def plugins(self) -> list["Project"]:
        """Returns the same project once for each of its `plugins`, with that as the target."""
        chosen = (dataclasses.replace(self.settings, target=each) for each in self.settings.plugins)
        return [dataclasses.replace(self, settings=settings) for settings in chosen]

    def suits_platform(self) -> bool:
        """Returns whether the target can be built for the platform that the flags choose."""
        test = '--starlark:expr="IncompatiblePlatformProvider" in providers(target)'
        words = ["cquery", *self._config_flags, "--output=starlark", test]
        return b"True" not in self._run([*words, "--", self.settings.target])

    def progress(self, line: str) -> None:
        """Shows one line of progress to the user."""
        self.provisioner.progress(line)

    @functools.cached_property
    def _config_flags(self) -> list[str]:
        is_debug = self.config in defaults.DEBUG_CONFIGS
        debug = defaults.debug_flags(self.settings, self.query) if is_debug else ()
        return [f"--config={self.config}", *debug, *self.flags]

    def build(
        self, groups: Sequence[str], use: Callable[[Groups], _Result], optional: Sequence[str] = ()
    ) -> _Result:
        """Builds these output groups, and returns what `use` makes of their files.

        If another build replaces the files while `use` reads them, it all starts again.
        """
        self._validate()
        for _ in range(_ATTEMPTS):
            built = self._build([*groups, *optional])
            if not set(groups) <= set(built):
                raise BazelwheelError(
                    self.settings.target,
                    "did not give one wheel",
                    "Set `target` in [tool.bazelwheel] to a build_pip_package rule.",
                )
            try:
                return use(built)
            except events.OutputReplacedError:
                self.progress("The wheel was gone or changed before it could be copied.")
        raise BazelwheelError(
            self.settings.target,
            f"was built {_ATTEMPTS} times, and its wheel could not be read as Bazel reported it",
            "Let other builds in this workspace end.",
        )

    def prepare_for_many_builds(self) -> None:
        """Does the work that pays only if Bazel starts many times. A pip install leaves it out."""
        self._validate()
        invoke.train(self.root, self.provisioner)

    def cquery(self, expression: str) -> bytes:
        """Runs `bazel cquery` in the project's configuration, and returns its output."""
        return self._run(["cquery", *self._config_flags, "--", expression])

    def aquery(self, expression: str) -> bytes:
        """Runs `bazel aquery` in the project's configuration, and returns its output as JSON."""
        output = ["--output=jsonproto", "--noinclude_artifacts"]
        return self._run(["aquery", *self._config_flags, *output, "--", expression])

    def info(self, key: str) -> Path:
        """Returns a path from `bazel info`."""
        return Path(os.fsdecode(self._run(["info", key]).rstrip(b"\n")))

    def query(self, expression: str, *options: str, whole: bool = False) -> bytes:
        """Runs `bazel query`. A package that fails to load is an error only if `whole` is set."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "query")
            file.write_text(expression, "utf-8")
            words = ["query", f"--keep_going={not whole}", f"--query_file={file}", *options]
            chosen = [f"--config={self.config}", *self.flags]
            return self._run(words, if_known=workspace.build_flags(self.root, chosen))

    def test(self, patterns: Sequence[str], options: Sequence[str]) -> tuple[int, list[Any]]:
        """Runs the tests, going on past failures. Returns Bazel's exit status and build events."""
        with tempfile.TemporaryDirectory() as scratch:
            listed, events_file = Path(scratch, "patterns"), Path(scratch, "events.json")
            listed.write_text("\n".join(patterns), "utf-8")
            events_file.touch()
            files = [f"--target_pattern_file={listed}", f"--build_event_json_file={events_file}"]
            words = ["test", "--keep_going", *options, *self._config_flags, *files]
            return self._run_unchecked(words).returncode, events.read(events_file)

    def discard(self) -> None:
        """Stops Bazel's server and deletes its outputs, unless other workspaces may share them."""
        base = self.info("output_base")
        if base.name == hashlib.md5(os.fsencode(self.root), usedforsecurity=False).hexdigest():
            self._run(["clean", "--expunge"])

    def _validate(self) -> None:
        # A rule in another package may read a pyproject.toml of its own.
        if "//" not in self.settings.target:
            _validate_early(self.folder / "pyproject.toml", self.provisioner)

    def _build(self, groups: Sequence[str]) -> Groups:
        with tempfile.TemporaryDirectory() as scratch:
            events_file = Path(scratch, "events.json")
            # With a "+", the groups add to any that the user's own flags ask for beside the wheel.
            chosen = [f"+{name}" for name in groups] if "default" in groups else groups
            reporting = [
                f"--build_event_json_file={events_file}",
                f"--output_groups={','.join(chosen)}",
                f"--remote_download_regex={_OUTPUTS_TO_DOWNLOAD}",
            ]
            flags = ["--show_result=0", *self._config_flags, *reporting]
            self._run(["build", *flags, "--", self.settings.target])
            return events.output_groups(events.read(events_file))

    def _run(self, words: Sequence[str], if_known: Sequence[str] = ()) -> bytes:
        result = self._run_unchecked(words, if_known)
        is_partial = (words[0], result.returncode) == ("query", _BAZEL_PARTIAL_STATUS)
        if not result.returncode or is_partial:
            return result.stdout
        if result.stderr:
            self.progress(result.stderr.decode(errors="replace").rstrip())
        if result.returncode == _BAZEL_USAGE_STATUS:
            raise UsageError("Bazel", "refused its options", "Correct the one that it names above.")
        raise BazelwheelError(self.settings.target, "did not build", "Bazel's reasons are above.")

    def _run_unchecked(
        self, words: Sequence[str], if_known: Sequence[str] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        command, environment = invoke.command(self.root, words, self.provisioner, if_known)
        shows_its_output = words[0] in ("build", "test")
        return subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=sys.stderr if shows_its_output else subprocess.PIPE,
            stderr=None if shows_its_output else subprocess.PIPE,
        )


class _RelayedError(BazelwheelError):
    """An error that another process has already put into words."""

    def __init__(self, printed: str) -> None:
        Exception.__init__(self, printed.removeprefix("error: ").rstrip())


def _validate_early(pyproject: Path, provisioner: Provisioner) -> None:
    """Checks [project] before Bazel starts, so that a mistake there is reported at once and alone.

    It runs the rule's own step on the rule's locked libraries, so the two always agree. A file
    that passes is remembered in the cache.
    """
    code = rules.snapshot()

    def validate(scratch: Path) -> None:
        tools, request = provisioner.packaging_tools(), scratch / "request"
        request.write_text(json.dumps(["validate", {"pyproject": str(pyproject)}]))
        python = [str(tools / "bin" / "python"), "-S", "-B", "-P", "-Xutf8"]
        path = [tools / action_runtime.PACKAGES, code / "tools" / "pip_package"]
        result = subprocess.run(
            [*python, "-m", "bazelwheel.frontend.run_action", f"@{request}"],
            env={"PYTHONPATH": os.pathsep.join(map(str, path))},
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        if result.returncode:
            raise _RelayedError(result.stderr)
        request.unlink()

    record = cache.folder("valid/project", code.name + pyproject.read_bytes().hex())
    cache.ensure_without_lock(record, validate)
