"""`check`, `inspect`, `diff` and the Python call work offline, and on Windows and macOS.

The other hosts are imitated, by removing from Python what it does not have there.
"""

import json
import os
import sys

import pytest

from bazelwheel.examine import check_install
from support.commands import bazelwheel, run
from support.forging import NATIVE, extension, forge, forge_sdist, library

# The standard library must still see the real platform as it loads.
PRELUDE = """
import asyncio, ctypes, mmap, multiprocessing.connection, os, platform, shutil, signal, socket, ssl
import subprocess, sys, sysconfig, tarfile, tempfile, urllib.request, uuid
sysconfig.get_config_vars()

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        # A library might catch the exception, so the attempt is also printed.
        print("attempted", event, file=sys.stderr)
        raise ConnectionRefusedError(event)

def remove(module, names):
    for name in names.split():
        vars(module).pop(name, None)

sys.addaudithook(refuse_network)
"""
MACOS = """
sys.platform = "darwin"
remove(os, "O_PATH O_TMPFILE sched_getaffinity memfd_create pidfd_open posix_fadvise")
tempfile._O_TMPFILE_WORKS = False  # It looked for O_TMPFILE when it was imported.
"""
WINDOWS = f"""{MACOS}
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
remove(os, "fork getuid geteuid killpg setsid sysconf uname pread preadv pwrite")
remove(os, "O_DIRECTORY O_NOFOLLOW")
remove(mmap, "MAP_PRIVATE MAP_SHARED PROT_READ PROT_WRITE")
remove(signal, "SIGALRM SIGHUP SIGKILL SIGPIPE SIGQUIT alarm")
remove(sys, "abiflags")
"""
HOSTS = {"Linux": "", "macOS": MACOS, "Windows": WINDOWS}
MAIN = "from bazelwheel.frontend.cli import main; sys.exit(main())"
METADATA = (
    "Author-email: a@example.org\nHome-page: https://example.org\n"
    "Classifier: Typing :: Typed\nDescription-Content-Type: text/{}\n\nCafé"
)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """Returns two wheels and an sdist, which together need every library that the commands use."""
    folder = tmp_path_factory.mktemp("dist")
    old = {
        "demo/_core.so": extension("-Wl,-rpath,$ORIGIN", needs=("libx.so", "libcuda.so.1")),
        "demo/libx.so": library("int _ZN4demo3oldEv;"),
        "demo/模型.py": "def fit(x): ...",
    }
    new = old | {"demo/libx.so": library(), "demo/模型.py": "def fit(): ..."}
    abi3 = "cp311-abi3-manylinux_2_28_x86_64"
    return (
        forge(folder, old, NATIVE, METADATA.format("x-rst")),
        forge(folder, new, abi3, METADATA.format("markdown"), version="2.0"),
        forge_sdist(folder),
    )


@pytest.fixture
def run_on(tmp_path):
    """Returns a function that runs code as another host, and asserts that it leaves no files."""
    (scratch := tmp_path / "scratch").mkdir()
    variables = {
        "BAZELWHEEL_CACHE": str(tmp_path / "cache"),
        "TMPDIR": str(scratch),
        # With these, text that is read or written without an encoding must be ASCII.
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }

    def run_code(host, code, *arguments):
        program = "\n".join([PRELUDE, host, code])
        result = run(sys.executable, "-c", program, *arguments, env=variables, cwd=tmp_path)
        assert not (tmp_path / "cache").exists()
        assert not list(scratch.iterdir())
        assert "attempted socket" not in result.stderr
        return result.stdout

    return run_code


@pytest.mark.parametrize("host", HOSTS)
def test_each_command_prints_the_same_everywhere(dist, run_on, host):
    old, new, _ = dist
    expected_words = {
        ("check", *dist): "library-elsewhere",
        ("inspect", old): "-> demo/libx.so",
        ("diff", old, new): "demo::old()",
    }

    for command, words in expected_words.items():
        printed = run_on(HOSTS[host], MAIN, *command)
        assert words in printed
        assert printed == bazelwheel(*command).stdout


@pytest.mark.parametrize("host", HOSTS)
def test_the_html_report_is_the_same_everywhere(dist, run_on, host, tmp_path):
    bazelwheel("inspect", dist[0], "--html", tmp_path / "expected.html")

    run_on(HOSTS[host], MAIN, "inspect", dist[0], "--html", "report.html")

    assert (tmp_path / "report.html").read_bytes() == (tmp_path / "expected.html").read_bytes()


@pytest.mark.parametrize("host", HOSTS)
def test_the_python_call(dist, run_on, host):
    code = "import bazelwheel; print(*(each.code for each in bazelwheel.check(sys.argv[1])))"

    assert run_on(HOSTS[host], code, dist[0]) == "library-elsewhere\n"


def test_windows_shells_do_not_expand_patterns(dist, run_on):
    printed = run_on(WINDOWS, MAIN, "check", "--json", dist[0].parent / "*")

    assert [each["wheel"] for each in json.loads(printed)["findings"]] == list(map(str, dist[:2]))


def test_install_uses_only_the_running_python_on_another_host(run_on, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("DYLD_LIBRARY_PATH", os.devnull)
    source = "import os; assert 'DYLD_LIBRARY_PATH' not in os.environ"
    fitting = forge(tmp_path, {"demo/__init__.py": source})
    other_minor = 12 if sys.version_info.minor != 12 else 13
    for_another_python = forge(tmp_path, tag=f"cp3{other_minor}-none-any")

    printed = run_on(
        MACOS + "platform.machine = lambda: 'ppc'",
        MAIN,
        "check",
        "--json",
        "--install",
        fitting,
        for_another_python,
    )

    found = [(each["code"], each["wheel"]) for each in json.loads(printed)["findings"]]
    assert found == [("install-skipped", str(for_another_python))]


def test_install_finds_the_python_of_a_windows_environment(tmp_path):
    (python := tmp_path / "Scripts" / "python.exe").parent.mkdir()
    python.touch()

    assert check_install.environment_python(tmp_path) == str(python)


def test_install_recognises_a_crash_on_windows():
    assert check_install.describe_failure(0xC0000005, "") == "it crashed (status 0xC0000005)"
