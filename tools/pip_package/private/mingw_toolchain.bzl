"""Makes a C++ toolchain for Windows of conda-forge's MinGW, which links to the system's UCRT."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "feature")
load("@bazelwheel_rule_sets//:defs.bzl", "CcToolchainConfigInfo", "cc_common")
load(":gcc_parts.bzl", "GCC_ATTRS", "declare_gcc", "gcc_features", "gcc_tool_paths")
load(":machines.bzl", "target_named")

_TRIPLE = "x86_64-w64-mingw32"
_COMPILING = [
    # Without it, an object file may have only 32,767 sections, which large C++ files exceed.
    "-Wa,-mbig-obj",
    # GCC moves AVX registers with instructions that need more alignment than the stack has on Windows.
    "-Wa,-muse-unaligned-vector-move",
]
_LINKING = [
    "-no-canonical-prefixes",
    "-Wl,--build-id=sha1",
    "-Wl,--no-insert-timestamp",
    # The default address comes from the path of the output. The loader moves every DLL anyway.
    "-Wl,--disable-auto-image-base",
]

def _config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = _TRIPLE,
        compiler = "mingw-gcc",
        target_cpu = target_named(ctx.attr.target).cpu,
        target_libc = "mingw",
        target_system_name = _TRIPLE,
        builtin_sysroot = "{}/{}/sysroot".format(ctx.label.workspace_root, _TRIPLE),
        tool_paths = gcc_tool_paths(_TRIPLE),
        artifact_name_patterns = [
            artifact_name_pattern(category_name = "dynamic_library", prefix = "", extension = ".dll"),
            artifact_name_pattern(category_name = "executable", prefix = "", extension = ".exe"),
        ],
        features = gcc_features(
            ctx,
            compiling = _COMPILING,
            hardening = ["-fstack-protector-strong"],
            libraries = ["-shared-libgcc", "-lstdc++"],
            linking = _LINKING,
        ) + [
            # A DLL has no search path, so this empty feature replaces Bazel's.
            feature(name = "runtime_library_search_directories"),
        ],
    )

_config = rule(implementation = _config_impl, attrs = GCC_ATTRS, provides = [CcToolchainConfigInfo])

def mingw_toolchain(name, target):
    """Declares the toolchain, in the repository that holds the compiler.

    Args:
      name: The name of the cc_toolchain.
      target: The name of the target that it compiles for.
    """
    declare_gcc(name, _TRIPLE, [], _config, target = target)
