"""The hosts that bazelwheel has tools for, the targets that it builds for, and their repositories.

host.py and target.py have the same lists for the Python code, and a test compares them.
"""

visibility("//tools/pip_package/...")

def _machine(name, system, architecture, libc, cpu):
    return struct(
        architecture = architecture,
        constraints = ["@platforms//cpu:" + architecture, "@platforms//os:" + system],
        # This is the value of Bazel's older --cpu flag, on which many BUILD files still select.
        cpu = cpu,
        libc = libc,
        # Only what depends on the C library adds these, so that one Python serves both on Linux.
        libc_constraints = ["//tools/pip_package/platforms:" + libc] if libc else [],
        name = name,
        system = system,
    )

HOSTS = [
    _machine("linux_x86_64", "linux", "x86_64", "glibc", "k8"),
    _machine("linux_aarch64", "linux", "aarch64", "glibc", "aarch64"),
    _machine("macos_aarch64", "macos", "aarch64", "", "darwin_arm64"),
    _machine("macos_x86_64", "macos", "x86_64", "", "darwin_x86_64"),
]

TARGETS = [
    _machine("manylinux_x86_64", "linux", "x86_64", "glibc", "k8"),
    _machine("manylinux_aarch64", "linux", "aarch64", "glibc", "aarch64"),
    _machine("musllinux_x86_64", "linux", "x86_64", "musl", "k8"),
    _machine("musllinux_aarch64", "linux", "aarch64", "musl", "aarch64"),
    _machine("win_amd64", "windows", "x86_64", "", "x64_windows"),
    _machine("macosx_arm64", "macos", "aarch64", "", "darwin_arm64"),
    _machine("macosx_x86_64", "macos", "x86_64", "", "darwin_x86_64"),
]

# These have Pythons of their own. A target with musl is built against the one with glibc.
PYTHON_TARGETS = [target for target in TARGETS if target.libc != "musl"]

_SYSTEMS = {"mac": "macos"}
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}

def this_host(repository_ctx):
    """Finds the member of HOSTS that Bazel runs on.

    Args:
      repository_ctx: The context of a repository rule.

    Returns:
      That member. On any other machine it is the first, so that BUILD files still load there.
    """
    system, architecture = repository_ctx.os.name.partition(" ")[0], repository_ctx.os.arch
    name = "{}_{}".format(_SYSTEMS.get(system, system), _ARCHITECTURES.get(architecture, architecture))
    return ([host for host in HOSTS if host.name == name] + HOSTS)[0]

def target_named(name):
    """Returns the member of TARGETS that has this name."""
    return [target for target in TARGETS if target.name == name][0]

def native_target(host):
    """Returns the target whose programs run on that host."""
    return [target for target in PYTHON_TARGETS if target.constraints == host.constraints][0]

def by_target(value_of, default):
    """Returns the branches of a select() with `value_of(target)` for each target."""
    branches = {Label("//tools/pip_package/platforms:is_" + target.name): value_of(target) for target in TARGETS}
    return branches | {"//conditions:default": default}

# A repository's name is part of the paths in debug info, and so decides the bytes of a wheel. These
# suffixes must therefore stay as they are. Any other target's suffix is its name.
_SUFFIXES = {"manylinux_aarch64": "_aarch64", "manylinux_x86_64": ""}

def _repository(name, target):
    return "bazelwheel_" + name.replace(".", "_") + _SUFFIXES.get(target.name, "_" + target.name)

def python_repository(target, version):
    """Names the repository with the Python of a member of PYTHON_TARGETS."""
    return _repository("python_" + version, target)

def compiler_repository(target, glibc = ""):
    """Names the repository with the compiler for that target. One for manylinux also has a version of glibc."""
    return _repository("gcc_glibc_" + glibc if glibc else "compiler", target)
