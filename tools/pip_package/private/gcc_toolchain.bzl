"""Makes a C++ toolchain of conda-forge's GCC and glibc sysroot."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "env_entry", "env_set", "feature", "flag_group", "flag_set", "tool_path")
load("@bazelwheel_rule_sets//:defs.bzl", "CcToolchainConfigInfo", "cc_common", "cc_toolchain")
load(":machines.bzl", "HOSTS", "TARGETS", "named", "native_target")

_COMPILE = [
    ACTION_NAMES.assemble,
    ACTION_NAMES.c_compile,
    ACTION_NAMES.cpp_compile,
    ACTION_NAMES.cpp_header_parsing,
    ACTION_NAMES.linkstamp_compile,
    ACTION_NAMES.preprocess_assemble,
]
_LINK = [
    ACTION_NAMES.cpp_link_dynamic_library,
    ACTION_NAMES.cpp_link_executable,
    ACTION_NAMES.cpp_link_nodeps_dynamic_library,
]
_TOOLS = ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip"]

# Neither the sandbox's path nor the time may reach an object file.
_REPRODUCIBLE = [
    "-no-canonical-prefixes",
    "-fno-canonical-system-headers",
    "-Wno-builtin-macro-redefined",
    '-D__DATE__="redacted"',
    '-D__TIME__="redacted"',
    '-D__TIMESTAMP__="redacted"',
]
_OPTIMISED = ["-O2", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"]

# The symbol bundle needs functions, inlining and lines. The flags themselves are not recorded, so
# that a config which repeats -g1 does not change the build id.
_LINE_TABLES = ["-g1", "-gno-record-gcc-switches"]
_HARDENED = [
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=2",
    "-fstack-protector-strong",
    "-fstack-clash-protection",
]
_CONTROL_FLOW = {"aarch64": "-mbranch-protection=standard", "x86_64": "-fcf-protection=full"}
_LINKING = [
    "-no-canonical-prefixes",
    "-Wl,--build-id=sha1",
    "-Wl,-z,relro,-z,now",
    # Bazel gives the linker a program's shared libraries, but not those that they need in turn.
    "-Wl,--allow-shlib-undefined",
]

# manylinux's libstdc++ is older than this compiler, so each binary gets a hidden copy. Unwinding
# stays with the system's libgcc_s, which lets an exception pass from one binary to another.
_RUNTIME_LIBRARIES = [
    "-Wl,--exclude-libs=libstdc++.a:libgcc.a",
    "-lstdc++",
    "-lpthread",  # libstdc++ refers to it only weakly, so --as-needed would drop it.
    "-Wl,--push-state,--as-needed",
    "-lm",
    "-ldl",
    "-Wl,--pop-state",
]

def _feature(name, flags_by_actions, enabled = True):
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [
            flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])
            for actions, flags in flags_by_actions
        ],
    )

def _mode(name, flags_by_actions):
    return _feature(name, flags_by_actions, enabled = False)

def _triple(machine):
    return machine.architecture + "-conda-linux-gnu"

def _config_impl(ctx):
    machine = named(TARGETS, ctx.attr.target)
    target = _triple(machine)
    sysroot = "{}/{}/sysroot".format(ctx.label.workspace_root, target)
    hardened = _HARDENED + [_CONTROL_FLOW[machine.architecture]]

    # Links get these flags as well, because with -flto a link compiles code and writes debug info.
    relative_paths = ["-specs={}/relative_paths.specs".format(ctx.label.workspace_root)]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "{}-glibc-{}".format(target, ctx.attr.glibc),
        compiler = "gcc",
        target_cpu = machine.cpu,
        target_libc = "glibc_" + ctx.attr.glibc,
        target_system_name = target,
        builtin_sysroot = sysroot,
        tool_paths = [
            tool_path(name = tool, path = "bin/{}-{}".format(target, tool))
            for tool in _TOOLS + ["dwp"]  # There is no dwp, but split DWARF needs it to have a path.
        ],
        features = [
            _feature("base_flags", [(_COMPILE, _REPRODUCIBLE + relative_paths + ["-fPIC", "-Wall"]), (_LINK, _LINKING + relative_paths)]),
            feature(name = "pwd_for_specs", enabled = True, env_sets = [env_set(_COMPILE + _LINK, [env_entry("PWD", "/proc/self/cwd")])]),
            _mode("opt", [(_COMPILE, _OPTIMISED + _LINE_TABLES + hardened), (_LINK, ["-Wl,--gc-sections"])]),
            _mode("dbg", [(_COMPILE, ["-O0", "-g", "-D_GLIBCXX_ASSERTIONS"])]),
            feature(name = "fission_support"),  # This replaces Bazel's feature, whose --gdb-index GNU ld lacks.
            # Without this plugin, ar cannot index the objects that -flto makes.
            _feature("lto_archives", [([ACTION_NAMES.cpp_link_static_library], ["--plugin=" + ctx.file.lto_plugin.path])]),
            _feature("runtime_libraries", [(_LINK, _RUNTIME_LIBRARIES)]),
        ],
    )

_config = rule(
    implementation = _config_impl,
    attrs = {"glibc": attr.string(), "lto_plugin": attr.label(allow_single_file = True), "target": attr.string()},
    provides = [CcToolchainConfigInfo],
)

def gcc_toolchain(name, host, target, glibc):
    """Declares the toolchain, in the repository that holds the compiler.

    Args:
      name: The name of the cc_toolchain.
      host: The name of the host that the compiler runs on.
      target: The name of the target that it compiles for.
      glibc: The version of glibc in its sysroot.
    """
    triple = _triple(named(TARGETS, target))
    is_native = native_target(named(HOSTS, host)).name == target

    def files(name, patterns):
        # Bazel stages these files for every action, so each kind of action gets only what it reads.
        patterns = [pattern.format(target = triple) for pattern in patterns]
        native.filegroup(name = name, srcs = native.glob(patterns + ["lib/libzstd.so.1", triple + "/lib/libzstd.so.1"], allow_empty = True))
        return name

    driver = ["bin/{target}-gcc", "lib/gcc/*/*/specs"]
    compiler = files("compiler", driver + [
        "libexec/gcc/*/*/cc1",
        "libexec/gcc/*/*/cc1plus",
        "lib/gcc/*/*/include*/**",
        "relative_paths.specs",
        "{target}/bin/as",
        "{target}/bin/objcopy",
        "{target}/sysroot/usr/include/**",
    ])

    # In a cross compiler these are the host's libraries, and the target's lie under lib/gcc.
    beside = ["lib/lib*san.so.*", "lib/libatomic.so.1", "lib/libgomp.so.1", "lib/libquadmath.so.0"]
    linker = files("linker", driver + (beside if is_native else []) + [
        "lib/gcc/*/*/*.a",
        "lib/gcc/*/*/*.o",
        "lib/gcc/*/*/*.so*",
        "lib/gcc/*/*/*.spec",
        "libexec/gcc/*/*/collect2",
        "libexec/gcc/*/*/liblto_plugin.so",
        "libexec/gcc/*/*/lto*",
        "relative_paths.specs",
        "{target}/bin/as",
        "{target}/bin/ld",
        "{target}/bin/ld.bfd",
        "{target}/bin/objcopy",
        "{target}/sysroot/lib/*.so.*",
        "{target}/sysroot/usr/lib/*.a",
        "{target}/sysroot/usr/lib/*.o",
        "{target}/sysroot/usr/lib/*.so",
    ])
    binutils = files("binutils", ["bin/{target}-" + tool for tool in _TOOLS if tool != "gcc"])
    (lto_plugin,) = native.glob(["libexec/gcc/*/*/liblto_plugin.so"])
    archiver = files("archiver", ["bin/{target}-ar", lto_plugin])
    licenses = files("licenses", ["share/licenses/*/RUNTIME.LIBRARY.EXCEPTION"])
    native.filegroup(name = "everything", srcs = [archiver, binutils, compiler, licenses, linker])
    native.filegroup(name = "nothing")
    _config(name = "config", glibc = glibc, lto_plugin = lto_plugin, target = target)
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
