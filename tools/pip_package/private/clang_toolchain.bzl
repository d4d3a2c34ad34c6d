"""Makes a C++ toolchain for musl or macOS of conda-forge's Clang and a provisioned sysroot."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "env_entry", "env_set", "feature", "flag_group", "flag_set", "tool_path")
load("@bazelwheel_rule_sets//:defs.bzl", "CcToolchainConfigInfo", "cc_common")
load(":choice_flag.bzl", "flag_value")
load(":machines.bzl", "target_named")
load(":toolchain_parts.bzl", "COMPILE", "CONTROL_FLOW", "ELF_LINKING", "LINK", "LINK_LIBRARY", "OPTIMISED", "WITHOUT_TIME", "declare_toolchain", "files", "flags", "mode")
load(":versions.bzl", "LLVM_VERSION")

_CXX = [ACTION_NAMES.cpp_compile, ACTION_NAMES.cpp_header_parsing, ACTION_NAMES.linkstamp_compile]
_TOOLS = {
    "ar": "llvm-ar",
    "cpp": "clang",
    "dwp": "llvm-dwp",
    "gcc": "clang",
    "gcov": "llvm-cov",
    "ld": "clang",
    "nm": "llvm-nm",
    "objcopy": "llvm-objcopy",
    "objdump": "llvm-objdump",
    "strip": "llvm-strip",
}
_HOST_LIBRARIES = "LLVM clang-cpp gcc_s iconv icudata icuuc stdc++ xml2 z zstd".split(" ")

def _program(name):
    return "bin/{}-{}".format(name, LLVM_VERSION)

def _for_musl(_ctx, machine):
    return struct(
        artifacts = [],
        features = [
            flags("elf_linking", [(LINK, ELF_LINKING + ["--rtlib=libgcc", "--unwindlib=none"])]),
            flags("runtime_libraries", [(LINK, ["-Wl,--exclude-libs=libc++.a,--push-state,--as-needed", "-lc++", "-Wl,--pop-state"])]),
        ],
        hardening = ["-fstack-clash-protection", CONTROL_FLOW[machine.architecture]],
        libc = "musl",
        tools = _TOOLS,
        triple = machine.architecture + "-unknown-linux-musl",
        unused_code = "-Wl,--gc-sections",
    )

def _for_macos(ctx, machine):
    version = flag_value(ctx.attr._macos)
    if not version.replace(".", "", 1).isdigit() or int(version.partition(".")[0]) < 11:
        fail('--{}: "{}" is not a version of macOS from 11.0 on.'.format(ctx.attr._macos.label, version))
    linking = [
        "-no-canonical-prefixes",
        "-Wl,-platform_version,macos,{0},{0}".format(version),
        # This leaves room for longer library names, and makes the paths of object files relative.
        "-Wl,-headerpad_max_install_names,-oso_prefix,.",
    ]

    # The .bazelrc that `init` writes asks for a build id. A linker for macOS always writes one and
    # refuses the flag, so this variable tells Clang to drop it.
    without_build_id = env_entry(key = "CCC_OVERRIDE_OPTIONS", value = "#x-Wl,--build-id=sha1")
    install_name = flag_group(flags = ["-Wl,-install_name,@rpath/%{runtime_solib_name}"], expand_if_available = "runtime_solib_name")
    return struct(
        artifacts = [artifact_name_pattern(category_name = "dynamic_library", prefix = "lib", extension = ".dylib")],
        features = [
            # Links then take object files and no archives, in which dsymutil confuses equal names.
            feature(name = "supports_start_end_lib", enabled = True),
            flags("mach_o_linking", [(LINK, linking)]),
            feature(name = "ignore_build_id", enabled = True, env_sets = [env_set(LINK, [without_build_id])]),
            flags("runtime_libraries", [(LINK, ["-lc++", "-lbuiltins"])]),
            feature(name = "set_install_name", enabled = True, flag_sets = [flag_set(LINK_LIBRARY, flag_groups = [install_name])]),
        ],
        hardening = [],
        # This name makes Bazel pass the flags of Apple's linker and archiver.
        libc = "macosx",
        tools = _TOOLS | {"ar": "llvm-libtool-darwin"},
        triple = "{}-apple-macos{}".format(machine.name.removeprefix("macosx_"), version),
        unused_code = "-Wl,-dead_strip",
    )

def _config_impl(ctx):
    machine, sysroot = target_named(ctx.attr.target), ctx.label.workspace_root + "/sysroot"
    system = (_for_macos if machine.system == "macos" else _for_musl)(ctx, machine)
    driver = ["--no-default-config", "--target=" + system.triple]
    compiling = ["-no-canonical-prefixes", "-ffile-compilation-dir=/proc/self/cwd", "-fPIC", "-Wall"]

    # Line tables alone would give bare function names, without their namespaces and classes.
    line_tables = ["-g1", "-fdebug-info-for-profiling"]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = system.triple,
        compiler = "clang",
        target_cpu = machine.cpu,
        target_libc = system.libc,
        target_system_name = system.triple,
        builtin_sysroot = sysroot,
        tool_paths = [tool_path(name = name, path = _program(tool)) for name, tool in system.tools.items()],
        artifact_name_patterns = system.artifacts,
        features = [
            flags("base_flags", [
                (COMPILE, driver + compiling + WITHOUT_TIME),
                (_CXX, ["-stdlib++-isystem", sysroot + "/usr/include/c++/v1"]),
                (LINK, driver + ["-fuse-ld=lld"]),
            ]),
            mode("opt", [(COMPILE, OPTIMISED + line_tables + ["-fstack-protector-strong"] + system.hardening), (LINK, [system.unused_code])]),
            mode("dbg", [(COMPILE, ["-O0", "-g", "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE"])]),
        ] + system.features,
    )

_config = rule(
    implementation = _config_impl,
    attrs = {"target": attr.string(), "_macos": attr.label(default = "//tools/pip_package/config:macos")},
    provides = [CcToolchainConfigInfo],
)

def clang_toolchain(name, target):
    """Declares the toolchain, in the repository that holds the compiler and the sysroot.

    Args:
      name: The name of the cc_toolchain.
      target: The name of the target that it compiles for.
    """

    def group(name, programs, patterns = []):
        libraries = ["lib/lib{}.*".format(library) for library in _HOST_LIBRARIES]
        return files(name, [_program(program) for program in programs] + libraries + patterns)

    _config(name = "config", target = target)
    declare_toolchain(
        name = name,
        archiver = group("archiver", ["llvm-ar", "llvm-libtool-darwin"]),
        binutils = group("binutils", ["llvm-nm", "llvm-objcopy", "llvm-objdump", "llvm-strip"]),
        compiler = group("compiler", ["clang"], ["lib/clang/*/include/**", "sysroot/usr/include/**"]),
        linker = group("linker", ["clang"] + (["dsymutil"] if target_named(target).system == "macos" else []), ["bin/ld*.lld", "sysroot/shared_runtime/*", "sysroot/usr/lib/*"]),
    )
