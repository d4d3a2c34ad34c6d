"""Builds the command line that starts gdb on a program, with the symbols and sources of bundles."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.native import registry
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.symbols.bundle import BundledBinary, OpenBundles
from bazelwheel.symbols.bundle_format import SOURCE_ROOT

# If the interpreter's path is long or has a space, pip and uv start a script with "#!/bin/sh" and
# name the interpreter in a second line, which this matches.
_SHELL_LAUNCHER = re.compile(rb"""\'\'\'exec' (["']?)(/.*)\1 "\$0" """)
# gdb uses symbols only if their build id matches, but it would show the bundle's sources for any
# binary with debug info of its own. This script runs inside gdb. When the program loads another
# build of a bundled binary, it turns the sources off and creates a marker file.
_WATCH_SCRIPT = """
import json
known = json.loads({known!r})

def watch(event):
    loaded = event.new_objfile
    paths = [path for path in known if (loaded.filename or "").endswith("/" + path)]
    if paths and loaded.build_id not in known.values():
        gdb.write("error: %s is of another build than the symbols\\n" % loaded.filename, gdb.STDERR)
        gdb.execute("unset substitute-path {root}")
        gdb.events.new_objfile.disconnect(watch)
        open({marker!r}, "w").close()

gdb.events.new_objfile.connect(watch)
"""


def command(
    bundles: OpenBundles,
    program: Sequence[str],
    options: Sequence[str],
    core: Path | None,
    provisioner: Provisioner,
) -> list[str]:
    """Unpacks the bundles, and returns the command that debugs `program` or its core dump.

    `program` includes its arguments, and `options` go to gdb. If PATH has no gdb, one is fetched.
    """
    executable, *arguments = _with_interpreter(program)
    if not core:
        _refuse_other_builds(bundles.binaries(), Path(executable))
    bundles.unpack_all()
    script = _write_watch_script(bundles)
    settings = [
        f"set debug-file-directory {bundles.folder}{os.pathsep}/usr/lib/debug",
        f'set substitute-path {SOURCE_ROOT} "{bundles.folder}{SOURCE_ROOT}"',
        "set breakpoint pending on",
    ]
    gdb = shutil.which("gdb") or str(provisioner.gdb())
    return [
        *(gdb, "--quiet", f"--init-command={script}"),
        *(f"--init-eval-command={setting}" for setting in settings),
        *options,
        *([executable, f"--core={core}"] if core else ["--args", executable, *arguments]),
    ]


def has_loaded_another_build(bundles: OpenBundles) -> bool:
    """Returns whether gdb saw the program load another build of a binary that the bundles have."""
    return _marker_file(bundles).exists()


def _marker_file(bundles: OpenBundles) -> Path:
    return bundles.folder / "another-build"


def _write_watch_script(bundles: OpenBundles) -> Path:
    script, marker = bundles.folder / "watch.py", str(_marker_file(bundles))
    known = json.dumps({binary.path: binary.build_id for binary in bundles.binaries()})
    script.write_text(_WATCH_SCRIPT.format(known=known, root=SOURCE_ROOT, marker=marker))
    return script


def _with_interpreter(program: Sequence[str]) -> list[str]:
    """Puts the interpreter before a script such as pytest, because gdb can only run binaries."""
    if not (found := shutil.which(program[0])):
        cause = "is neither an executable file nor a program on PATH"
        raise UsageError(program[0], cause, "Give the command to debug after --.")
    with open(found, "rb") as file:
        first_line, second_line = file.readline(4096), file.readline(4096)
    if launcher := _SHELL_LAUNCHER.match(second_line):
        return [os.fsdecode(launcher[2]), found, *program[1:]]
    interpreter = os.fsdecode(first_line[2:]).split() if first_line.startswith(b"#!") else []
    if len(interpreter) > 1 and Path(interpreter[0]).name == "env":
        interpreter = [shutil.which(interpreter[1]) or interpreter[1], *interpreter[2:]]
    return [*interpreter, found, *program[1:]]


def _refuse_other_builds(known: Sequence[BundledBinary], python: Path) -> None:
    """Raises if that Python's environment has another build of one of the binaries installed."""
    build_ids = {binary.build_id for binary in known}
    for site_packages in python.absolute().parent.parent.glob("lib/python3*/site-packages"):
        for binary in known:
            file = site_packages / binary.path
            if file.is_file() and (found := registry.build_id(file)) not in build_ids:
                raise binary.mismatch_error(file, found)
