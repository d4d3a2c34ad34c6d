"""A compilation database, for clangd and clang-tidy, from Bazel's action graph."""

import functools
import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import events
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError

# These flags serve only Bazel's own bookkeeping, and clang refuses some of them.
_DROPPED = re.compile(r"-fno-canonical-system-headers|-specs=.*|-frandom-seed=.*|-MD")
# clang refuses unknown keys, so the file cannot be marked as ours. We know it by its layout.
_OUR_LAYOUT = re.compile(rb'\[\]$|\[\n  {\n    "directory": .*\n    "file": .*\n    "arguments"')
_DROPPED_WITH_VALUE = ("-MF", "-o")
_OUTSIDE = re.compile(r"^(-I|-iquote|-isystem|--sysroot=|)(external/|bazel-out/)")


def write(project: Project, output: Path) -> int:
    """Writes the commands for the wheel and for every target below the project's folder.

    It returns the number of source files.
    """
    if output.exists() and not _OUR_LAYOUT.match(output.read_bytes()):
        raise BazelwheelError(output, "was written by another tool", "Move or delete it.")
    expression = f'mnemonic("CppCompile", deps("{project.settings.target}" + "..."))'
    graph = json.loads(project.aquery(expression))
    tools = {each["id"] for each in graph.get("configuration", ()) if each.get("isTool")}
    execution_root = project.info("execution_root")
    places = {"bazel-out/": execution_root, "external/": execution_root.parents[1]}
    entries = {}
    # A file may be compiled both for a build tool and for the wheel. The wheel's command is the
    # one to keep, so it comes last.
    for action in sorted(graph.get("actions", ()), key=lambda a: a["configurationId"] not in tools):
        words = [
            _OUTSIDE.sub(lambda found: f"{found[1]}{places[found[2]]}/{found[2]}", word)
            for word in _without_bazel_flags(
                [events.repaired(word) for word in action["arguments"]]
            )
        ]
        if "-c" in words[:-1]:
            file = words[words.index("-c") + 1]
            arguments = [*words, *(() if file.endswith(".c") else _library_headers(words[0]))]
            entries[file] = {"directory": str(project.root), "file": file, "arguments": arguments}
    with atomic.replacing(output) as stream:
        stream.write(json.dumps([entries[file] for file in sorted(entries)], indent=2).encode())
    return len(entries)


def _without_bazel_flags(words: Sequence[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not (_DROPPED.fullmatch(word) or {before, word}.intersection(_DROPPED_WITH_VALUE))
    ]


@functools.cache
def _library_headers(compiler: str) -> list[str]:
    """Returns flags that lead clang to this compiler's C++ headers, which it would not find."""
    if not os.path.isfile(compiler):
        return []
    command = [compiler, "-xc++", "-E", "-v", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True).stderr
    folders = re.findall(r"(?m)^ (/(?:(?! -).)*/c\+\+(?:/\S*)?)$", report)
    return [word for folder in folders for word in ("-isystem", os.path.normpath(folder))]
