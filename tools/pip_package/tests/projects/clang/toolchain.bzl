"""A workspace's own toolchain: clang, lld and libc++, with its tools named for each action."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "action_config", "feature", "flag_group", "flag_set", "tool")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")

_COMPILE = ["c-compile", "c++-compile"]
_LINK = ["c++-link-dynamic-library", "c++-link-executable"]

def _flags(actions, flags):
    return flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])

def _config_impl(ctx):
    clang, gcc = ctx.attr.clang, ctx.attr.gcc
    binutils = gcc + "/bin/x86_64-conda-linux-gnu-"
    tools = {action: clang + "/bin/clang-22" for action in _COMPILE + _LINK} | {"strip": binutils + "strip"}
    common = ["--sysroot=" + gcc + "/x86_64-conda-linux-gnu/sysroot", "--gcc-install-dir=" + gcc + "/lib/gcc/x86_64-conda-linux-gnu/14.3.0"]
    linking = ["--ld-path=" + clang + "/bin/ld.lld", "-L" + ctx.label.package + "/lib"]
    implied = {action: ["compiler_input_flags", "compiler_output_flags", "user_compile_flags"] for action in _COMPILE}
    implied |= {action: ["libraries_to_link", "output_execpath_flags", "shared_flag", "user_link_flags"] for action in _LINK}
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "clang",
        compiler = "clang",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "linux",
        cxx_builtin_include_directories = [clang, gcc],
        action_configs = [
            action_config(action_name = action, enabled = True, implies = implied.get(action, []), tools = [tool(path = path)])
            for action, path in tools.items()
        ],
        features = [feature(name = "flags", enabled = True, flag_sets = [
            _flags(_COMPILE, common + ["-fPIC"]),
            _flags(["c++-compile"], ["-nostdinc++", "-isystem", clang + "/include/c++/v1"]),
            _flags(_LINK, common + linking),
        ])],
    )

clang_config = rule(_config_impl, attrs = {"clang": attr.string(), "gcc": attr.string()})
