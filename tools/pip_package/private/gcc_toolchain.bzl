"""Makes a C++ toolchain for manylinux of conda-forge's GCC and glibc sysroot."""

load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("@bazelwheel_rule_sets//:defs.bzl", "CcToolchainConfigInfo", "cc_common")
load(":gcc_parts.bzl", "GCC_ATTRS", "declare_gcc", "gcc_features", "gcc_tool_paths")
load(":machines.bzl", "native_target", "target_named")
load(":toolchain_parts.bzl", "CONTROL_FLOW", "ELF_LINKING")

_HARDENED = [
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=2",
    "-fstack-protector-strong",
    "-fstack-clash-protection",
]

# manylinux's libstdc++ is older than this compiler, so a binary gets a hidden copy. Unwinding stays
# with the system's libgcc_s, which lets an exception pass from one binary to another.
_RUNTIME_LIBRARIES = [
    "-Wl,--exclude-libs=libstdc++.a:libgcc.a",
    "-Wl,--push-state,--as-needed",
    "-lstdc++",
    "-Wl,--pop-state",
    "-lpthread",  # libstdc++ refers to it only weakly, so --as-needed would drop it.
    "-Wl,--push-state,--as-needed",
    "-lm",
    "-ldl",
    "-Wl,--pop-state",
]

def _triple(machine):
    return machine.architecture + "-conda-linux-gnu"

def _config_impl(ctx):
    machine = target_named(ctx.attr.target)
    triple = _triple(machine)
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "{}-glibc-{}".format(triple, ctx.attr.glibc),
        compiler = "gcc",
        target_cpu = machine.cpu,
        target_libc = "glibc_" + ctx.attr.glibc,
        target_system_name = triple,
        builtin_sysroot = "{}/{}/sysroot".format(ctx.label.workspace_root, triple),
        tool_paths = gcc_tool_paths(triple),
        features = gcc_features(
            ctx,
            compiling = ["-fPIC"],
            hardening = _HARDENED + [CONTROL_FLOW[machine.architecture]],
            libraries = _RUNTIME_LIBRARIES,
            linking = ELF_LINKING,
        ),
    )

_config = rule(implementation = _config_impl, attrs = GCC_ATTRS | {"glibc": attr.string()}, provides = [CcToolchainConfigInfo])

def gcc_toolchain(name, target, glibc):
    """Declares the toolchain, in the repository that holds the compiler.

    Args:
      name: The name of the cc_toolchain.
      target: The name of the target that it compiles for.
      glibc: The version of glibc in its sysroot.
    """
    libraries = ["lib/gcc/*/*/*.so*", "{triple}/sysroot/lib/*.so.*", "{triple}/sysroot/usr/lib/*.so"]

    # In a cross compiler these are the host's libraries, and the target's lie under lib/gcc.
    if native_target(THIS_HOST).name == target:
        libraries += ["lib/lib*san.so.*", "lib/libatomic.so.1", "lib/libgomp.so.1", "lib/libquadmath.so.0"]
    declare_gcc(name, _triple(target_named(target)), libraries, _config, glibc = glibc, target = target)
