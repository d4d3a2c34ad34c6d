"""The flags and helpers that the provisioned C++ toolchains have in common."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set")
load("@bazelwheel_rule_sets//:defs.bzl", "cc_toolchain")

visibility("private")

COMPILE = [
    ACTION_NAMES.assemble,
    ACTION_NAMES.c_compile,
    ACTION_NAMES.cpp_compile,
    ACTION_NAMES.cpp_header_parsing,
    ACTION_NAMES.linkstamp_compile,
    ACTION_NAMES.preprocess_assemble,
]
LINK_LIBRARY = [ACTION_NAMES.cpp_link_dynamic_library, ACTION_NAMES.cpp_link_nodeps_dynamic_library]
LINK = LINK_LIBRARY + [ACTION_NAMES.cpp_link_executable]

# The time must not reach an object file.
WITHOUT_TIME = [
    "-Wno-builtin-macro-redefined",
    '-D__DATE__="redacted"',
    '-D__TIME__="redacted"',
    '-D__TIMESTAMP__="redacted"',
]
OPTIMISED = ["-O2", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"]
CONTROL_FLOW = {"aarch64": "-mbranch-protection=standard", "x86_64": "-fcf-protection=full"}
ELF_LINKING = [
    "-no-canonical-prefixes",
    "-Wl,--build-id=sha1",
    "-Wl,-z,relro,-z,now",
    # Bazel gives the linker a program's shared libraries, but not those that they need in turn.
    "-Wl,--allow-shlib-undefined",
]

def flags(name, flags_by_actions, enabled = True):
    """Returns a feature that adds flags, given as pairs of a list of actions and a list of flags."""
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [
            flag_set(actions = actions, flag_groups = [flag_group(flags = words)])
            for actions, words in flags_by_actions
        ],
    )

def mode(name, flags_by_actions):
    """Returns the feature that Bazel turns on in the compilation mode of that name."""
    return flags(name, flags_by_actions, enabled = False)

def files(name, patterns):
    """Declares a filegroup, and returns its name.

    Bazel stages a tool's files for every action, so each kind of action gets only what it reads.
    """
    native.filegroup(name = name, srcs = native.glob(patterns, allow_empty = True))
    return name

def declare_toolchain(name, archiver, binutils, compiler, linker, licenses = []):
    """Declares the cc_toolchain of the target `config`, from the names of filegroups.

    Args:
      name: The name of the cc_toolchain.
      archiver: The files that make a static library.
      binutils: The files of strip and objcopy.
      compiler: The files that compile.
      linker: The files that link.
      licenses: Patterns of the licence files of the compiler's run-time libraries.
    """
    native.filegroup(name = "everything", srcs = [archiver, binutils, compiler, files("licenses", licenses), linker])
    native.filegroup(name = "nothing")
    cc_toolchain(
        name = name,
        all_files = "everything",
        ar_files = archiver,
        as_files = compiler,
        compiler_files = compiler,
        dwp_files = "nothing",
        linker_files = linker,
        objcopy_files = binutils,
        strip_files = binutils,
        supports_param_files = True,
        toolchain_config = "config",
    )
