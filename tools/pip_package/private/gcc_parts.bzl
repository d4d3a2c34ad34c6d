"""What the two toolchains of GCC have in common: the one for manylinux, and MinGW."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "env_entry", "env_set", "feature", "tool_path")
load(":toolchain_parts.bzl", "COMPILE", "LINK", "OPTIMISED", "WITHOUT_TIME", "declare_toolchain", "files", "flags", "mode")

visibility("private")

_TOOLS = ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]

# The symbol bundle needs functions, inlining and lines. The flags themselves are not recorded, so
# that a config which repeats -g1 does not change the build id.
_LINE_TABLES = ["-g1", "-gno-record-gcc-switches"]

GCC_ATTRS = {"lto_plugin": attr.label(allow_single_file = True), "target": attr.string()}

def gcc_tool_paths(triple):
    """Returns the paths of the tools. There is no dwp, but split DWARF needs it to have a path."""
    return [tool_path(name = tool, path = "bin/{}-{}".format(triple, tool)) for tool in _TOOLS + ["dwp"]]

def gcc_features(ctx, compiling, hardening, linking, libraries):
    """Returns the features of a toolchain.

    Args:
      ctx: The context of a rule that has GCC_ATTRS.
      compiling: Further flags for every compilation.
      hardening: Further flags for compiling in opt mode.
      linking: The flags for every link.
      libraries: The flags that follow a link's own libraries.

    Returns:
      A list of features.
    """

    # Links get this flag as well, because with -flto a link compiles code and writes debug info.
    relative_paths = ["-specs={}/relative_paths.specs".format(ctx.label.workspace_root)]
    reproducible = ["-no-canonical-prefixes", "-fno-canonical-system-headers"] + WITHOUT_TIME + relative_paths
    return [
        flags("base_flags", [(COMPILE, reproducible + compiling + ["-Wall"]), (LINK, linking + relative_paths)]),
        feature(name = "pwd_for_specs", enabled = True, env_sets = [env_set(COMPILE + LINK, [env_entry("PWD", "/proc/self/cwd")])]),
        mode("opt", [(COMPILE, OPTIMISED + _LINE_TABLES + hardening), (LINK, ["-Wl,--gc-sections"])]),
        mode("dbg", [(COMPILE, ["-O0", "-g", "-D_GLIBCXX_ASSERTIONS"])]),
        feature(name = "fission_support"),  # This replaces Bazel's feature, whose --gdb-index GNU ld lacks.
        # Without this plugin, ar cannot index the objects that -flto makes.
        flags("lto_archives", [([ACTION_NAMES.cpp_link_static_library], ["--plugin=" + ctx.file.lto_plugin.path])]),
        flags("runtime_libraries", [(LINK, libraries)]),
    ]

def declare_gcc(name, triple, libraries, config, **attributes):
    """Declares a toolchain, in the repository that holds the compiler.

    Args:
      name: The name of the cc_toolchain.
      triple: The prefix of the compiler's programs.
      libraries: Patterns of further files that links read.
      config: The rule that gives the CcToolchainConfigInfo.
      **attributes: The attributes of that rule.
    """

    def group(name, patterns):
        with_zstd = patterns + ["lib/libzstd.so.1", "{triple}/lib/libzstd.so.1"]
        return files(name, [pattern.format(triple = triple) for pattern in with_zstd])

    driver = ["bin/{triple}-gcc", "lib/gcc/*/*/specs", "relative_paths.specs", "{triple}/bin/as", "{triple}/bin/objcopy"]
    (lto_plugin,) = native.glob(["libexec/gcc/*/*/liblto_plugin.so"])
    config(name = "config", lto_plugin = lto_plugin, **attributes)
    declare_toolchain(
        name = name,
        archiver = group("archiver", ["bin/{triple}-ar", lto_plugin]),
        binutils = group("binutils", ["bin/{triple}-" + tool for tool in _TOOLS if tool != "gcc"]),
        compiler = group("compiler", driver + [
            "libexec/gcc/*/*/cc1",
            "libexec/gcc/*/*/cc1plus",
            "lib/gcc/*/*/include*/**",
            "{triple}/sysroot/usr/include/**",
        ]),
        licenses = ["share/licenses/*/RUNTIME.LIBRARY.EXCEPTION"],
        linker = group("linker", driver + libraries + [
            "lib/gcc/*/*/*.a",
            "lib/gcc/*/*/*.o",
            "lib/gcc/*/*/*.spec",
            "libexec/gcc/*/*/collect2",
            "libexec/gcc/*/*/lto*",
            lto_plugin,
            "shared_runtime/*",
            "{triple}/bin/ld",
            "{triple}/bin/ld.bfd",
            "{triple}/sysroot/usr/lib/*.a",
            "{triple}/sysroot/usr/lib/*.o",
        ]),
    )
