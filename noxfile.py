"""The project's pipelines. Run them with `ci/nox -s NAME`."""

import concurrent.futures
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import nox
import nox.virtualenv

from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.provision.provisioner import Provisioner

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "tests"]

LOCKS = Path("ci", "locks")
PROVISIONER = Provisioner(Host.current(), console.say)
FROM_SOURCE = {"PYTHONPATH": "tools/pip_package"}
# The rules depend on neither rules_cc nor rules_python, so they use Bazel 7's built-in ones.
BUILT_IN_RULE_WARNINGS = [
    "-native-py",
    *(f"-native-cc-{name}" for name in ("binary", "common", "info", "library", "shared-library")),
    *(f"-native-cc-{name}" for name in ("test", "toolchain")),
]
# Each process has Bazel servers of its own, and the tests of one file share what they built. The
# slow files come first by name, so in that order no process is left working alone at the end.
IN_PARALLEL = [
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
]
COMPUTE = """
import axletree as ax
x = ax.asarray([[1.0, 2.0], [3.0, 4.0]], dtype=ax.float32)
product = (x @ x).tolist()
print(ax.__file__, product)
assert product == [[7.0, 10.0], [15.0, 22.0]]
"""


@nox.session
def wheel(session: nox.Session) -> None:
    """Builds axletree's release wheel into dist/, installs it and computes with it."""
    _build_and_try(session, "release", "dist")


@nox.session
def debug(session: nox.Session) -> None:
    """Builds axletree's dbg wheel into dist-dbg/, installs it and computes with it."""
    _build_and_try(session, "dbg", "dist-dbg")


@nox.session
def tests(session: nox.Session) -> None:
    """Runs the runtime's tests and bazelwheel's. With words after --, only pytest."""
    _install_for_tests(session)
    if session.posargs:
        session.run("pytest", *session.posargs)
        return
    # The runtime's longest test uses one core, so pytest runs beside it.
    # Its core tests are a part of wheel_test, and have a target of their own for other platforms.
    patterns = ["--", "//...", "-//tools/pip_package:core_test"]
    command = ["bazelwheel", "bazel", "test", "--config=release", *patterns]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runtime = pool.submit(session.run, *command, silent=True)
        session.run("pytest", *IN_PARALLEL)
        print(runtime.result())


@nox.session
@nox.parametrize("config", ["asan", "ubsan", "tsan"], ids=["asan", "ubsan", "tsan"])
def sanitizers(session: nox.Session, config: str) -> None:
    """Runs the runtime's C++ tests under a sanitizer. With asan, also computes with the wheel."""
    _install_bazelwheel(session, "frontend")
    session.run("bazelwheel", "bazel", "test", f"--config={config}", "//runtime/...")
    if config == "asan":
        _build_and_try(session, config, f"dist-{config}")


@nox.session
def release(session: nox.Session) -> None:
    """Builds and tries axletree's wheels and sdist, in dist/, and runs the other slow checks."""
    _install_for_tests(session)
    session.run("pytest", "-m", "release", *session.posargs)
    if not session.posargs:
        session.notify("sanitizers")


@nox.session
def bench(session: nox.Session) -> None:
    """Measures packaging against its peers, and fails if a target is missed."""
    _install_bazelwheel(session, "bench")
    session.run("python", "-m", "benchmarks.packaging_speed", *session.posargs)


@nox.session
def bench_runtime(session: nox.Session) -> None:
    """Measures axletree beside PyTorch, NumPy and others. See docs/performance.md."""
    _sync(session, "runtime-bench")
    # PyTorch is not in the lock, which would pin a CUDA build of several gigabytes.
    session.run("python", "-m", "pip", "install", "--quiet", "torch==2.13.0")
    # It is compiled to byte code, as pip has left PyTorch, because the import is measured.
    session.install(
        "--reinstall", "--no-deps", "--compile-bytecode", _build(session, "release", "dist")
    )
    examples = {"PYTHONPATH": "runtime/examples"}
    session.run("python", "-m", "benchmarks.runtime", *session.posargs, env=examples)


@nox.session
def lint(session: nox.Session) -> None:
    """Runs ruff, mypy, import-linter, buildifier and clang-format, on the files after -- or all."""
    _sync(session, "lint")
    _add_conda_tool("buildifier")
    chosen = set(map(os.path.normpath, session.posargs))
    environment = {**os.environ, "PATH": f"{session.bin}{os.pathsep}{os.environ['PATH']}"}

    def check(command: list[str], *patterns: str) -> None:
        files = [name for name in _tracked(*patterns) if not chosen or name in chosen]
        # session.run would bury the faults under the list of files.
        if files and subprocess.call([*command, *files], env=environment):
            session.error(f"{command[0]} found faults.")

    for ruff in (["check"], ["format", "--check"]):
        check(["ruff", *ruff], "*.py", "*.pyi", "ci/nox")
    style = ["-mode=check", "-lint=warn", "-warnings=" + ",".join(BUILT_IN_RULE_WARNINGS)]
    check(["buildifier", *style], "*.bzl", "*BUILD", "*WORKSPACE", "MODULE.bazel")
    check(["clang-format", "--dry-run", "--Werror"], "*.c", "*.cc", "*.cu", "*.h")
    # These always check every file, because a change in one can break another.
    scripts = ["noxfile.py", *_tracked("ci/*.py"), "ci/nox"]
    packaging = ["--exclude=benchmarks/runtime", "tools/pip_package/bazelwheel", "benchmarks"]
    session.run("mypy", *packaging, *scripts)
    session.run("mypy", "runtime/python/axletree", "runtime/examples", "benchmarks/runtime")
    both = os.pathsep.join([FROM_SOURCE["PYTHONPATH"], "runtime/python"])
    session.run("lint-imports", "--no-logo", env={"PYTHONPATH": both})
    session.run("python", "ci/generate_reference.py", "--check", env=FROM_SOURCE)


@nox.session
def review(session: nox.Session) -> None:
    """Reviews the commits since a base: ci/nox -s review -- --base main."""
    _run_command(session, "review", "runtime")


@nox.session
def route(session: nox.Session) -> None:
    """Labels, assigns and comments on the open pull requests on GitHub."""
    _run_command(session, "route")


@nox.session
def generate(session: nox.Session) -> None:
    """Writes the reference, the locks and the symbol tables. Delete a lock to upgrade it."""
    _sync(session, "lint")
    folders = [session.bin, str(Path(nox.virtualenv.UV).parent), os.environ["PATH"]]
    with_uv = {"PATH": os.pathsep.join(folders)}
    for script in ("ci/generate_reference.py", "ci/generate_locks.py", "ci/generate_symbols.py"):
        session.run("python", script, env=FROM_SOURCE | with_uv)


def _run_command(session: nox.Session, *words: str) -> None:
    _install_bazelwheel(session, "frontend")
    session.run("bazelwheel", *words, *session.posargs, log=False, stderr=None)


def _build(session: nox.Session, config: str, folder: str, *options: str) -> str:
    _install_bazelwheel(session, "frontend")
    command = ["bazelwheel", "build", "runtime", f"--config={config}", f"--output={folder}"]
    return str(session.run(*command, *options, silent=True, stderr=None)).strip()


def _build_and_try(session: nox.Session, config: str, folder: str) -> None:
    built = _build(session, config, folder, *session.posargs)
    with tempfile.TemporaryDirectory() as clean:
        python = f"{clean}/bin/python"
        session.run("python", "-m", "venv", "--without-pip", clean)
        session.install("--python", python, "--no-index", built)
        session.run(python, "-I", "-c", COMPUTE, external=True, log=False)


def _install_for_tests(session: nox.Session) -> None:
    _install_bazelwheel(session, "test")
    for tool in ("actionlint", "bubblewrap", "nodejs"):
        _add_conda_tool(tool)
    if not shutil.which("gdb"):
        os.environ["PATH"] += f"{os.pathsep}{PROVISIONER.gdb().parent}"


def _install_bazelwheel(session: nox.Session, lock: str) -> None:
    _sync(session, lock)
    # It is compiled to byte code, as pip would leave it, because benchmarks measure start-up time.
    options = [
        "--no-deps",
        "--no-build-isolation",
        "--reinstall-package=bazelwheel",
        "--compile-bytecode",
    ]
    session.install(*options, ".")


def _sync(session: nox.Session, lock: str) -> None:
    session.install("--require-hashes", "--requirement", str(LOCKS / f"{lock}.lock"))


def _add_conda_tool(name: str) -> None:
    """Puts a locked program last on PATH, so that the rest of its folder shadows nothing."""
    folder = PROVISIONER.programs(name, LOCKS / f"{name}.lock") / "bin"
    os.environ["PATH"] += f"{os.pathsep}{folder}"


def _tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(command, text=True).split("\0")
    return [name for name in names if Path(name).is_file()]
