"""An unsupported host gets one sentence from every entry point."""

import sys

import pytest

from support.commands import run

HOSTS = {
    "Windows": "sys.platform = 'win32'; sys.modules['fcntl'] = None; del sys.abiflags",
    "macOS": "sys.platform = 'darwin'",
    "Linux with musl or another C library": "platform.libc_ver = lambda: ('', '')",
    "Linux on aarch64": "platform.machine = lambda: 'aarch64'",
}
ENTRY_POINTS = [
    "from bazelwheel.frontend.cli import main; sys.exit(main(['build']))",
    "from bazelwheel.frontend.cli import main; sys.exit(main(['bazel', 'info']))",
    "from bazelwheel import backend; backend.build_editable('dist')",
]


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("host", HOSTS)
def test_one_sentence(tmp_path, host, entry_point):
    (tmp_path / "WORKSPACE").touch()
    # The standard library must still see the real platform as it loads.
    code = (
        f"import asyncio, multiprocessing.connection, platform, shutil, sys, tarfile\n{HOSTS[host]}"
    )
    result = run(sys.executable, "-c", f"{code}\n{entry_point}", cwd=tmp_path, check=False)

    assert result.returncode == 1
    assert result.stderr == (
        f"error: bazelwheel runs only on x86-64 Linux with glibc, and this is {host}.\n"
    )
