"""Everything that bazelwheel can provision, each as a folder in the cache."""

import dataclasses
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bazelwheel.errors import BazelwheelError
from bazelwheel.host import Host
from bazelwheel.provision import (
    action_runtime,
    cache,
    catalog,
    gcc_setup,
    locks,
    macos_sysroot,
    musl_sysroot,
    nvcc_setup,
    provenance,
    pypi,
    windows_python,
    zig_sources,
)
from bazelwheel.target import Target

if TYPE_CHECKING:
    from bazelwheel.provision.conda import Client

Fill = Callable[[Path], None]

# This is part of every folder's hash. Raise it when the same locks must give other contents.
_RECIPE = "4\n"
# conda writes the installation folder into some files. With a fixed one in its place, every user
# gets the same action inputs, and so can share a remote cache.
_NOWHERE = Path("/nonexistent")
# Wheels that serve several Pythons are chosen for the oldest one that bazelwheel runs on.
_OLDEST_PYTHON = "3.11"


@dataclasses.dataclass(frozen=True)
class Provisioner:
    """Gives the tools for one host. Each method downloads only if its folder is not yet cached."""

    host: Host
    progress: cache.Progress

    # Programs that run where they lie in the cache.

    def bazel(self, version: str) -> Path:
        """Returns a conda prefix with Bazel and its JDK."""
        return self._program(catalog.bazel(version))

    def binutil(self, name: str) -> Path:
        """Returns a program of binutils, such as "addr2line". It reads any processor's ELF."""
        triple = f"{self.host.architecture}-conda-linux-gnu"
        return self._program(catalog.binutils(self.host)) / "bin" / f"{triple}-{name}"

    def llvm_tool(self, name: str) -> Path:
        """Returns a program of LLVM, such as "llvm-addr2line". It reads any system's files."""
        return self.llvm() / "bin" / f"{name}-{catalog.LLVM_VERSION}"

    def gdb(self) -> Path:
        """Returns the debugger, for a machine that has none."""
        return self._program(catalog.GDB) / "bin" / "gdb"

    def programs(self, name: str, lock: Path) -> Path:
        """Returns a conda prefix with the packages of `lock`, which no action takes as input."""
        packages = locks.read_conda(lock)
        recipe = locks.format_conda(packages)
        prefix = cache.folder(name, _RECIPE + recipe)
        return self._ensure(name, recipe, lambda to: self.conda().install(packages, to, prefix))

    # Folders whose files become inputs of Bazel's actions.

    def python(self, target: Target) -> Path:
        """Returns a conda prefix with the target's Python, its headers included."""
        lock = locks.of_python(target)
        if not lock.exists():
            raise BazelwheelError(
                f"Python {target.python}",
                f"is not provisioned for {target.name}",
                "Leave that version out, or register a rules_python toolchain for it.",
            )
        if target.system == "macos" and self.host.runs(target):
            # That lock has only the headers' package, and a Mac also has to run this Python.
            lock = self._lock_of(catalog.python(target.python))
        finish = windows_python.adapt if target.system == "windows" else None
        return self._action_inputs(f"python-{target.python}", locks.read_conda(lock), finish)

    def host_python(self, version: str) -> Path:
        """Returns a conda prefix with a Python of that version that runs on the host."""
        return self.python(self.host.native_target.with_python(version))

    def gcc(self, target: Target, glibc: str) -> Path:
        """Returns a conda prefix with a GCC for that target, and a sysroot of that glibc."""
        packages = locks.read_conda(self._lock_of(catalog.gcc(target, glibc)))
        oldest = catalog.GLIBC_VERSIONS[0]

        def finish(prefix: Path) -> None:
            gcc_setup.for_linux(prefix, prefix if glibc == oldest else self.gcc(target, oldest))

        return self._action_inputs(f"gcc-glibc-{glibc}", packages, finish)

    def mingw(self, target: Target) -> Path:
        """Returns a conda prefix with a GCC for Windows."""
        packages = locks.read_conda(self._lock_of(catalog.MINGW))
        packages |= locks.read_conda(locks.of_libraries(target))
        return self._action_inputs("mingw", packages, gcc_setup.for_windows)

    def llvm(self) -> Path:
        """Returns a conda prefix with Clang, LLD and LLVM's tools, which serve musl and macOS."""
        return self._action_inputs("llvm", locks.read_conda(self._lock_of(catalog.LLVM)))

    def nvcc(self, major: str) -> Path:
        """Returns a folder with CUDA's compiler, without any headers or libraries."""
        is_conda = major == "12"
        lock = self._lock_of(catalog.NVCC_12) if is_conda else locks.of_wheels(f"cuda{major}")

        def fill(folder: Path) -> None:
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                toolkit = Path(scratch, "toolkit")
                if is_conda:
                    self.conda().install(locks.read_conda(lock), toolkit, _NOWHERE)
                else:
                    on_host = self.host.native_target.with_python(_OLDEST_PYTHON)
                    self._unpack_locked(["nvidia-cuda-nvcc"], lock, toolkit, on_host)
                    toolkit /= f"nvidia/cu{major}"
                nvcc_setup.arrange(toolkit, folder)

        return self._ensure(f"nvcc-{major}", self.host.name + lock.read_text(), fill)

    def libraries(self, target: Target) -> Path:
        """Returns a conda prefix with the packages of `catalog.target_libraries`."""
        return self._action_inputs("libraries", locks.read_conda(locks.of_libraries(target)))

    def sysroot(self, target: Target) -> Path:
        """Returns a folder whose `sysroot` has what Clang needs to build for musl or macOS."""
        llvm, headers = self.llvm(), locks.of_wheels("sysroots")
        libraries = self.libraries(target)
        assemble = musl_sysroot.assemble if target.libc == "musl" else macos_sysroot.assemble

        def fill(folder: Path) -> None:
            on_host = self.host.native_target.with_python(_OLDEST_PYTHON)
            with pypi.downloaded(headers, on_host, folder, self.progress) as wheel:
                zig = zig_sources.unpack(wheel)
                assemble(target, zig_sources.Parts(zig, llvm, libraries), folder / "sysroot")

        recipe = llvm.name + libraries.name + headers.read_text()
        return self._ensure(f"sysroot-{target.name}", recipe, fill)

    def packaging_tools(self) -> Path:
        """Returns the interpreter, libraries and programs that packaging actions run on."""
        prefix, lock = self.host_python(action_runtime.PYTHON), locks.of_wheels("actions")
        target = self.host.native_target.with_python(action_runtime.PYTHON)

        def fill(folder: Path) -> None:
            pypi.install(lock, folder / action_runtime.PACKAGES, target, self.progress)
            action_runtime.assemble(prefix, folder, self.host.system)

        return self._ensure("tools", prefix.name + lock.read_text(), fill)

    def stub_generators(self) -> Path:
        """Returns a folder to import the stub generators of nanobind and pybind11 from."""
        return self._wheels("stubs")

    def pypi_tools(self, requirements: Path) -> Path:
        """Returns a folder whose `site-packages` has those requirements, for py_generate."""
        prefix = self.host_python(action_runtime.PYTHON)

        def fill(folder: Path) -> None:
            pypi.install_with(prefix, requirements, folder / "site-packages", self.progress)

        return self._ensure("pypi-tools", prefix.name + requirements.read_bytes().hex(), fill)

    def pypi_wheel(self, requirement: str, hashes: Sequence[str], target: Target) -> Path:
        """Returns a folder with the files of one wheel, for pypi_cc_library."""

        def fill(folder: Path) -> None:
            pypi.unpack(requirement, hashes, folder, target, self.progress)
            provenance.record_wheels(folder)

        recipe = " ".join([requirement, target.python, target.name, *hashes])
        return self._ensure("pypi", recipe, fill)

    def locked_wheels(self, wanted: Sequence[str], lock: Path, target: Target) -> Path:
        """Returns a folder with the files of some wheels and of all that they depend on."""

        def fill(folder: Path) -> None:
            self._unpack_locked(wanted, lock, folder, target)
            provenance.record_wheels(folder)

        recipe = " ".join([*wanted, target.python, target.name, lock.read_bytes().hex()])
        return self._ensure("pypi", recipe, fill)

    def pypi_sdist(self, requirement: str, hashes: Sequence[str]) -> Path:
        """Returns a folder with the files of one sdist, for pypi_cc_library."""

        def fill(folder: Path) -> None:
            pypi.unpack_sdist(requirement, hashes, folder, self.progress)
            provenance.record_sdist(folder)

        return self._ensure("sdist", " ".join([requirement, *hashes]), fill)

    def conda_packages(self, packages: Mapping[str, str]) -> Path:
        """Returns a folder with exactly these packages, for conda_cc_library."""
        return self._action_inputs("conda", packages, provenance.record_conda)

    # For the programs that start on a Python in which bazelwheel is not installed.

    def bootstrap(self, lock: Path | None = None, python: str = _OLDEST_PYTHON) -> Path:
        """Makes the libraries that provisioning needs importable, and returns their folder.

        Repository rules, an editable install's rebuild and ci/nox call this first. A caller that
        needs more may name its own `lock`, which has to include filelock.
        """
        lock = lock or locks.of_wheels("bootstrap")
        target = self.host.native_target.with_python(python)
        folder = cache.ensure_without_lock(
            cache.folder(lock.stem, python + lock.read_text()),
            lambda to: pypi.install(lock, to, target, self.progress),
        )
        sys.path.insert(0, str(folder))
        return folder

    def conda(self) -> "Client":
        """Returns a client for conda-forge, and fetches the library that it needs."""
        # It is slow to import, and most commands find the cache filled.
        from bazelwheel.provision.conda import Client

        return Client(self._wheels("rattler"), self.progress)

    def _unpack_locked(
        self, wanted: Sequence[str], lock: Path, folder: Path, target: Target
    ) -> None:
        sys.path.insert(0, str(self._wheels("markers")))
        from bazelwheel.provision import locked_wheels

        locked_wheels.unpack(wanted, lock, folder, target, self.progress)

    def _wheels(self, group: str) -> Path:
        lock, target = locks.of_wheels(group), self.host.native_target.with_python(_OLDEST_PYTHON)
        return self._ensure(
            group, lock.read_text(), lambda to: pypi.install(lock, to, target, self.progress)
        )

    def _program(self, tool: catalog.Tool) -> Path:
        return self.programs(tool.name, self._lock_of(tool))

    def _lock_of(self, tool: catalog.Tool) -> Path:
        """Returns the tool's lock. If bazelwheel has none for this host, one is solved once."""
        self.host.require_supported()
        if (lock := locks.of_program(self.host, tool.name)).exists():
            return lock

        def solve(folder: Path) -> None:
            packages = self.conda().solve(tool.specs, self.host.native_target.conda_subdir)
            (folder / "lock").write_text(locks.format_conda(packages))

        recipe = " ".join([self.host.name, *tool.specs])
        return self._ensure(f"solved-{tool.name}", recipe, solve) / "lock"

    def _action_inputs(
        self, name: str, packages: Mapping[str, str], finish: Fill | None = None
    ) -> Path:
        def fill(folder: Path) -> None:
            self.conda().install(packages, folder, _NOWHERE)
            if finish:
                finish(folder)

        return self._ensure(name, locks.format_conda(packages), fill)

    def _ensure(self, name: str, recipe: str, fill: Fill) -> Path:
        folder = cache.folder(name, _RECIPE + recipe)
        if not folder.is_dir():
            self.host.require_supported()
            self.progress(f"Provisioning {folder}")
        return cache.ensure(folder, fill)
