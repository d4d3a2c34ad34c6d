"""The Python versions, glibc versions and processors that have lock files, and their repositories."""

visibility("//tools/pip_package/...")

PYTHON_VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
DEFAULT_PYTHON = "3.11"
GLIBC_VERSIONS = ["2.17", "2.28"]
ARCHITECTURES = ["x86_64", "aarch64"]
HOST_ARCHITECTURE = "x86_64"

def lock_name(name, architecture):
    return name if architecture == HOST_ARCHITECTURE else architecture + "-" + name

def _repository(name, architecture):
    suffix = "" if architecture == HOST_ARCHITECTURE else "_" + architecture
    return "bazelwheel_" + name.replace(".", "_") + suffix

def python_repository(version, architecture):
    return _repository("python_" + version, architecture)

def gcc_repository(glibc, architecture):
    return _repository("gcc_glibc_" + glibc, architecture)

def python_abi(version):
    """The ABI tag of a version: "3.14t" gives "cp314t"."""
    return "cp" + version.replace(".", "")
