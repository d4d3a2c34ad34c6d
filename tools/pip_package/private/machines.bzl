"""The hosts that bazelwheel has tools for, the targets that it builds for, and their repositories.

host.py and target.py have the same lists for the Python code, and a test compares them.
"""

visibility("//tools/pip_package/...")

def _machine(name, system, architecture, cpu):
    return struct(
        architecture = architecture,
        constraints = ["@platforms//cpu:" + architecture, "@platforms//os:" + system],
        # This is the value of Bazel's older --cpu flag, on which many BUILD files still select.
        cpu = cpu,
        name = name,
        # This names its platform() in //tools/pip_package/platforms.
        platform = "{}_{}".format(system, architecture),
        system = system,
    )

HOSTS = [_machine("linux_x86_64", "linux", "x86_64", "k8")]

TARGETS = [
    _machine("manylinux_x86_64", "linux", "x86_64", "k8"),
    _machine("manylinux_aarch64", "linux", "aarch64", "aarch64"),
]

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

def named(machines, name):
    """Returns the member of HOSTS or TARGETS that has this name."""
    return [machine for machine in machines if machine.name == name][0]

def native_target(host):
    """Returns the target whose programs run on that host."""
    return [target for target in TARGETS if target.platform == host.platform][0]

# A repository's name is part of the paths in debug info, and so decides the bytes of a wheel. These
# suffixes must therefore stay as they are. Any other machine's suffix is its name.
_SUFFIXES = {"linux_x86_64": "", "manylinux_aarch64": "_aarch64", "manylinux_x86_64": ""}

def suffix(machine):
    """Returns what the names of that machine's repositories and toolchains end with."""
    return _SUFFIXES.get(machine.name, "_" + machine.name)

def _repository(name, *machines):
    return "bazelwheel_" + name.replace(".", "_") + "".join([suffix(machine) for machine in machines])

def python_repository(target, version):
    """Names the repository with that target's Python."""
    return _repository("python_" + version, target)

def gcc_repository(host, target, glibc):
    """Names the repository with the GCC that runs on `host` and compiles for `target`."""
    return _repository("gcc_glibc_" + glibc, target, host)

def tools_repository(host):
    """Names the repository with the tools that packaging actions use on that host."""
    return _repository("tools", host)
