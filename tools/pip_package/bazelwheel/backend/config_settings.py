"""What a front end passes on from `-C KEY=VALUE`. A key given twice arrives with a list."""

import dataclasses
import difflib
import shlex
from collections.abc import Mapping, Sequence

from bazelwheel.bazel import defaults
from bazelwheel.errors import UsageError
from bazelwheel.provision.cache import Progress

KEYS = {
    "config": "`release`, the default, `dbg`, or a config of the workspace.",
    "bazel-flags": "Flags for Bazel, split as a shell would. It may be repeated.",
    "rebuild": "`false` keeps an editable install from rebuilding on import.",
}


@dataclasses.dataclass(frozen=True)
class Options:
    config: str
    flags: Sequence[str]
    rebuild: bool


def parse(settings: Mapping[str, object] | None, progress: Progress) -> Options:
    values = {
        key: [str(each) for each in value] if isinstance(value, list) else [str(value)]
        for key, value in (settings or {}).items()
    }
    for key in sorted(values.keys() - KEYS.keys()):
        if close := difflib.get_close_matches(key, KEYS, n=1, cutoff=0.8):
            raise UsageError(f"config setting {key}", "is unknown", f"Did you mean {close[0]}?")
        # uv hands the same settings to every package that it builds.
        progress(f"warning: config setting {key} is ignored\n  bazelwheel reads {', '.join(KEYS)}.")

    config, rebuild = values.get("config", ["release"])[-1], values.get("rebuild", ["true"])[-1]
    if not defaults.CONFIG_NAME.fullmatch(config):
        raise UsageError(f"config={config!r}", "names no config", "Give one such as dbg.")
    if rebuild.lower() not in ("true", "false"):
        raise UsageError(f"rebuild={rebuild!r}", "is not a choice", "Give true or false.")
    flags = [word for text in values.get("bazel-flags", ()) for word in _split(text)]
    return Options(config, flags, rebuild.lower() == "true")


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(
            f"bazel-flags={text}", str(error).lower(), "Quote as in a shell."
        ) from error
