"""A project and the flags to build it with: the one way in which this package runs Bazel on it."""

import dataclasses
import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from bazelwheel import host
from bazelwheel.bazel import defaults, events, invoke, rules, workspace
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.provision.cache import Progress
from bazelwheel.settings import document, sdist_record, table

Groups = Mapping[str, Sequence[events.Output]]
_Result = TypeVar("_Result")

_BAZEL_USAGE_STATUS = 2
_BAZEL_PARTIAL_STATUS = 3
_ATTEMPTS = 3
_WANTED = r".*\.((dist|symbols)(/.*)?|parts/(\w*notes\.txt|listing\.json|prepared(/.*)?))"


@dataclasses.dataclass(frozen=True)
class Project:
    folder: Path
    root: Path
    """Of its workspace."""
    settings: table.Settings
    config: str
    flags: Sequence[str]
    progress: Progress

    @classmethod
    def open(cls, folder: Path, config: str, flags: Sequence[str], progress: Progress) -> "Project":
        host.require_supported()
        if record := sdist_record.read(folder):
            folder, flags = folder / record.project, [*record.bazel_flags(), *flags]
        pyproject = folder / "pyproject.toml"
        if not pyproject.is_file():
            remedy = "Name the project's folder, or start one with `bazelwheel init`."
            raise UsageError(pyproject, "does not exist", remedy)
        settings = table.parse(document.read(pyproject), pyproject)
        return cls(folder.resolve(), workspace.require(folder), settings, config, flags, progress)

    @functools.cached_property
    def _configured(self) -> list[str]:
        is_debug = self.config in defaults.DEBUG_CONFIGS
        debug = defaults.debug_flags(self.settings, self.query) if is_debug else ()
        return [f"--config={self.config}", *debug, *self.flags]

    def build(
        self, groups: Sequence[str], use: Callable[[Groups], _Result], optional: Sequence[str] = ()
    ) -> _Result:
        """Builds these output groups, and again if another build replaces them during `use`."""
        # A rule in another package may read a pyproject.toml of its own.
        if "//" not in self.settings.target:
            rules.precheck(self.folder / "pyproject.toml", self.progress)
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

    def cquery(self, expression: str) -> bytes:
        return self._run(["cquery", *self._configured, "--", expression])

    def aquery(self, expression: str) -> bytes:
        output = ["--output=jsonproto", "--noinclude_artifacts"]
        return self._run(["aquery", *self._configured, *output, "--", expression])

    def info(self, key: str) -> Path:
        return Path(os.fsdecode(self._run(["info", key]).rstrip(b"\n")))

    def query(self, expression: str, *options: str, whole: bool = False) -> bytes:
        """Packages that fail to load are left out, unless the `whole` is needed."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "query")
            file.write_text(expression, "utf-8")
            words = ["query", f"--keep_going={not whole}", f"--query_file={file}", *options]
            chosen = [f"--config={self.config}", *self.flags]
            return self._run(words, if_known=workspace.build_flags(self.root, chosen))

    def test(self, patterns: Sequence[str], options: Sequence[str]) -> tuple[int, list[Any]]:
        """Goes on past failures. Gives Bazel's exit status and its build events."""
        with tempfile.TemporaryDirectory() as scratch:
            listed, events_file = Path(scratch, "patterns"), Path(scratch, "events.json")
            listed.write_text("\n".join(patterns), "utf-8")
            events_file.touch()
            files = [f"--target_pattern_file={listed}", f"--build_event_json_file={events_file}"]
            words = ["test", "--keep_going", *options, *self._configured, *files]
            return self._attempt(words).returncode, events.read(events_file)

    def discard(self) -> None:
        """Stops Bazel's server and deletes its outputs, unless other workspaces may share them."""
        base = self.info("output_base")
        if base.name == hashlib.md5(os.fsencode(self.root), usedforsecurity=False).hexdigest():
            self._run(["clean", "--expunge"])

    def _build(self, groups: Sequence[str]) -> Groups:
        with tempfile.TemporaryDirectory() as scratch:
            events_file = Path(scratch, "events.json")
            # Beside the wheel, the user's flags may ask for further groups.
            chosen = [f"+{name}" for name in groups] if "default" in groups else groups
            reporting = [
                f"--build_event_json_file={events_file}",
                f"--output_groups={','.join(chosen)}",
                f"--remote_download_regex={_WANTED}",  # Even with --remote_download_minimal.
            ]
            flags = ["--show_result=0", *self._configured, *reporting]
            self._run(["build", *flags, "--", self.settings.target])
            return events.output_groups(events.read(events_file))

    def _run(self, words: Sequence[str], if_known: Sequence[str] = ()) -> bytes:
        result = self._attempt(words, if_known)
        is_partial = (words[0], result.returncode) == ("query", _BAZEL_PARTIAL_STATUS)
        if not result.returncode or is_partial:
            return result.stdout
        if result.stderr:
            self.progress(result.stderr.decode(errors="replace").rstrip())
        if result.returncode == _BAZEL_USAGE_STATUS:
            raise UsageError("Bazel", "refused its options", "Correct the one that it names above.")
        raise BazelwheelError(self.settings.target, "did not build", "Bazel's reasons are above.")

    def _attempt(
        self, words: Sequence[str], if_known: Sequence[str] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        command, environment = invoke.command(self.root, words, self.progress, if_known)
        is_long = words[0] in ("build", "test")
        return subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=sys.stderr if is_long else subprocess.PIPE,
            stderr=None if is_long else subprocess.PIPE,
        )
