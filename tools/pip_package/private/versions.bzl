"""The Python and glibc versions that have lock files, and their repositories."""

visibility("//tools/pip_package/...")

PYTHON_VERSIONS = ["3.11", "3.12", "3.13", "3.14", "3.14t"]
GLIBC_VERSIONS = ["2.17", "2.28"]

def python_repository(version):
    return "bazelwheel_python_" + version.replace(".", "_")

def gcc_repository(glibc):
    return "bazelwheel_gcc_glibc_" + glibc.replace(".", "_")

def python_abi(version):
    """The ABI tag of a version: "3.14t" gives "cp314t"."""
    return "cp" + version.replace(".", "")
