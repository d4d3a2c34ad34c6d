"""The versions of Python, glibc and LLVM that have lock files."""

visibility("//tools/pip_package/...")

PYTHON_VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
DEFAULT_PYTHON = "3.11"
GLIBC_VERSIONS = ["2.17", "2.28"]
LLVM_VERSION = "22"

# Actions run on this Python whatever the target is, so a build for several Pythons shares them.
ACTION_PYTHON = "3.13"

def python_abi(version):
    """Returns the ABI tag of a version of Python: "3.14t" gives "cp314t"."""
    return "cp" + version.replace(".", "")
