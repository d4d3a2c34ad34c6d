"""The command line that starts gdb on a program, with bundles' symbols and sources."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.native import registry
from bazelwheel.provision import environments
from bazelwheel.provision.cache import Progress
from bazelwheel.symbols.bundle import Bundles, Described
from bazelwheel.symbols.bundle_format import SOURCE_ROOT

# What pip and uv write in place of "#!" if the interpreter's path is long or has a space.
_LAUNCHER = re.compile(rb"""\'\'\'exec' (["']?)(/.*)\1 "\$0" """)
# gdb takes symbols by build id alone, but would show these sources for any dbg binary.
_WATCH = """
import json
known = json.loads({known!r})

def watch(event):
    loaded = event.new_objfile
    paths = [path for path in known if (loaded.filename or "").endswith("/" + path)]
    if paths and loaded.build_id not in known.values():
        gdb.write("error: %s is of another build than the symbols\\n" % loaded.filename, gdb.STDERR)
        gdb.execute("unset substitute-path {root}")
        gdb.events.new_objfile.disconnect(watch)
        open({sign!r}, "w").close()

gdb.events.new_objfile.connect(watch)
"""


def command(
    bundles: Bundles,
    program: Sequence[str],
    options: Sequence[str],
    core: Path | None,
    progress: Progress,
) -> list[str]:
    words = _with_interpreter(program)
    if not core:
        _refuse_other_builds(bundles.binaries(), Path(words[0]))
    bundles.unpack_all()
    watch = bundles.folder / "watch.py"
    known = json.dumps({binary.path: binary.build_id for binary in bundles.binaries()})
    watch.write_text(_WATCH.format(known=known, root=SOURCE_ROOT, sign=str(_sign(bundles))))
    settings = [
        f"set debug-file-directory {bundles.folder}{os.pathsep}/usr/lib/debug",
        f'set substitute-path {SOURCE_ROOT} "{bundles.folder}{SOURCE_ROOT}"',
        "set breakpoint pending on",
    ]
    gdb = shutil.which("gdb") or str(environments.gdb(progress))
    return [
        *(gdb, "--quiet", f"--init-command={watch}"),
        *(f"--init-eval-command={setting}" for setting in settings),
        *options,
        *([words[0], f"--core={core}"] if core else ["--args", *words]),
    ]


def met_another_build(bundles: Bundles) -> bool:
    """Whether gdb saw the program load one."""
    return _sign(bundles).exists()


def _sign(bundles: Bundles) -> Path:
    return bundles.folder / "another-build"


def _with_interpreter(program: Sequence[str]) -> list[str]:
    """gdb cannot run a script, such as pytest."""
    if not (found := shutil.which(program[0])):
        raise UsageError(program[0], "is not a program", "Give the command to debug after --.")
    with open(found, "rb") as file:
        first, second = file.readline(4096), file.readline(4096)
    if launched := _LAUNCHER.match(second):
        return [os.fsdecode(launched[2]), found, *program[1:]]
    interpreter = os.fsdecode(first[2:]).split() if first.startswith(b"#!") else []
    if len(interpreter) > 1 and Path(interpreter[0]).name == "env":
        interpreter = [shutil.which(interpreter[1]) or interpreter[1], *interpreter[2:]]
    return [*interpreter, found, *program[1:]]


def _refuse_other_builds(known: Sequence[Described], python: Path) -> None:
    build_ids = {binary.build_id for binary in known}
    for site in python.absolute().parent.parent.glob("lib/python3*/site-packages"):
        for binary in known:
            file = site / binary.path
            if file.is_file() and (found := registry.build_id(file)) not in build_ids:
                raise binary.mismatch(file, found)
