"""Plans and packs small trees of binaries as the rule's actions do, without Bazel."""

import sys

import pytest

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import registry
from bazelwheel.native.model import LinkSettings
from bazelwheel.native.plan import plan
from bazelwheel.native.python_abi import TargetPython
from bazelwheel.pipeline import pack
from bazelwheel.wheel.manifest import Entry
from support.commands import compile_c, run

LINUX = registry.named("linux")
THIS_PYTHON = f"cp3{sys.version_info.minor}"
_MODULE = """
    void *PyModuleDef_Init(void *);
    static struct {{ long head[5]; const char *name, *rest[7]; }} module = {{{{1}}, "{name}"}};
    void *PyInit_{name}(void) {{ return PyModuleDef_Init(&module); }}
"""


def calling(*symbols):
    """Returns C code that calls each symbol without defining it."""
    call = 'int f{0}() __asm__("{1}"); static int g{0}() {{ return f{0}(); }}'
    return "".join(call.format(*each) for each in enumerate(symbols))


def defining(*symbols):
    """Returns C code that defines each symbol as a function that returns 1."""
    return "".join(f"int {symbol}() {{ return 1; }}" for symbol in symbols)


def thread_local(size, model="initial-exec", name="data"):
    """Returns C code that defines and uses `size` bytes of thread-local data."""
    variable = f'__thread char {name}[{size}] __attribute__((tls_model("{model}")));'
    return f"{variable} char *get_{name}() {{ return {name}; }}"


def shipped(planned):
    return [entry for entries in planned.entries.values() for entry in entries]


class Tree:
    """A folder of compiled files that stands for a wheel's inputs.

    The files below `site` are placed in the wheel, at their paths relative to that folder.
    """

    def __init__(self, folder, system="linux"):
        self.folder, self.site, self._system = folder, folder / "site", system

    def add(self, path, content, placed=True):
        """Writes a file, which lies outside the wheel unless it is `placed`."""
        file = (self.site if placed else self.folder / "outside") / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def library(self, path, source="", *flags, soname=None, placed=True, **options):
        """Compiles a shared library, which lies outside the wheel unless it is `placed`."""
        file = (self.site if placed else self.folder / "outside") / path
        linking = ["-shared", f"-Wl,-soname,{soname or file.name}", "-Wl,--no-as-needed"]
        return compile_c(file, source, *linking, *flags, **options)

    def module(self, path, source="", *flags, name=None, **options):
        """Compiles an extension module. Its name comes from `path` unless `name` is given."""
        name = name or path.rpartition("/")[2].partition(".")[0]
        return self.library(path, _MODULE.format(name=name) + source, *flags, **options)

    def plan(self, python=THIS_PYTHON, abi="", base=None, libraries=(), graft=(), **settings):
        """Plans the wheel. `settings` are fields of LinkSettings, or `manylinux`."""
        files = sorted(file for file in self.site.rglob("*") if file.is_file())
        entries = [Entry(str(file), "//:t", str(file.relative_to(self.site))) for file in files]
        entries += [Entry(str(file), "//:t", role="library") for file in libraries]
        entries += [Entry(str(file), "//:t", role="graft") for file in graft]
        defaults = {
            "newest_system": settings.pop("manylinux", None),
            "exclude_libs": {},
            "allow_undefined": (),
        }
        in_base = shipped(base) if base else []
        return plan(
            registry.named(self._system),
            entries,
            in_base,
            LinkSettings("pkg", **defaults | settings),
            abi,
            TargetPython(python),
        )

    def warnings(self, **options):
        """Returns the warnings of a plan that succeeds, as one text."""
        return "\n".join(
            note for note in self.plan(**options).linking.notes if note.startswith("warning")
        )

    def failure(self, **options):
        """Returns the error message of a plan that must fail."""
        with pytest.raises(BazelwheelError) as caught:
            self.plan(**options)
        return str(caught.value)

    def output(self, code, **options):
        """Installs the relinked files in a folder, and returns what `code` prints there."""
        return run(sys.executable, "-S", "-c", code, cwd=self.install(**options)).stdout.strip()

    def install(self, **options):
        """Returns a folder with the relinked files."""
        installed = self.folder / "installed"
        for entry in shipped(self.plan(**options)):
            with pack.patched(entry, None, self.folder / "scratch") as (file, patches):
                data = bytearray(file.read_bytes())
            for offset, patch in patches.items():
                data[offset : offset + len(patch)] = patch
            (installed / entry.path).parent.mkdir(parents=True, exist_ok=True)
            (installed / entry.path).write_bytes(data)
        return installed

    def loader_error(self, module):
        """Imports a module from the unpatched files, and returns the error text or ""."""
        command = [sys.executable, "-S", "-c", f"import {module}"]
        return run(*command, cwd=self.site, env={"LD_LIBRARY_PATH": "."}, check=False).stderr
