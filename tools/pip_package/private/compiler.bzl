"""Finds the strip tool and the run-time libraries of whichever C++ toolchain the workspace uses."""

load("@bazelwheel_rule_sets//:defs.bzl", "cc_common")
load(":paths.bzl", "is_shared_library")

visibility("private")

CC_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

# The run-time libraries of compilers that a system need not have, so a wheel must ship them.
_COMPILER_LIBRARIES = "asan atomic c++ c++abi gfortran gomp omp quadmath tsan ubsan unwind".split(" ")

def cc_toolchain_of(ctx):
    """Returns the CcToolchainInfo that a rule has resolved, or None if its optional toolchain was not found."""
    toolchain = ctx.toolchains[CC_TOOLCHAIN_TYPE]
    return getattr(toolchain, "cc", toolchain)

def _is_run_time_library(file):
    if not is_shared_library(file):
        return False

    # In this folder of bazelwheel's toolchains, the names without a version are linker scripts.
    if file.dirname.endswith("/shared_runtime"):
        return file.extension != "so"
    return file.extension == "dll" or file.basename.partition(".")[0].removeprefix("lib") in _COMPILER_LIBRARIES

def describe_compiler(ctx, is_used):
    """Finds the tools and the libraries of the C++ toolchain that a rule has resolved.

    Args:
      ctx: The context of a rule that has the cpp fragment and an optional toolchain of CC_TOOLCHAIN_TYPE.
      is_used: Whether the wheel needs the toolchain at all. If it does not, the result is empty.

    Returns:
      A struct. `files` lists the toolchain's files except its headers, `libraries` lists those that a
      binary may need at run time, and `strip` is the path of the strip tool, or None.
    """
    toolchain = cc_toolchain_of(ctx) if is_used else None
    if not toolchain:
        return struct(files = [], libraries = [], strip = None)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features, unsupported_features = ctx.disabled_features)
    linked_in = toolchain.dynamic_runtime_lib(feature_configuration = features)
    files = [file for file in depset(transitive = [toolchain.all_files, linked_in]).to_list() if "/include/" not in file.path]

    # A rule-based toolchain names a tool for each action, and has no `strip_executable`.
    has_action = cc_common.action_is_enabled(feature_configuration = features, action_name = "strip")
    strip = cc_common.get_tool_for_action(feature_configuration = features, action_name = "strip") if has_action else toolchain.strip_executable
    return struct(files = files, libraries = [file for file in files if _is_run_time_library(file)], strip = strip or None)
