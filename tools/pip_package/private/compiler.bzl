"""What packaging needs from the C++ toolchain, whoever registered it."""

load("@bazelwheel_rule_sets//:defs.bzl", "cc_common")

visibility("private")

CC_TOOLCHAIN_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

# Run-time libraries of a compiler that manylinux does not supply.
_COMPILER_LIBRARIES = "asan atomic c++ c++abi gfortran gomp omp quadmath tsan ubsan unwind".split(" ")

def cc_toolchain_of(ctx):
    toolchain = ctx.toolchains[CC_TOOLCHAIN_TYPE]
    return getattr(toolchain, "cc", toolchain)

def _is_run_time_library(file):
    name = file.basename
    return ".so" in name and name.partition(".")[0].removeprefix("lib") in _COMPILER_LIBRARIES

def describe_compiler(ctx, is_used):
    """Finds the tools and the libraries of the toolchain that a rule has resolved.

    Args:
      ctx: Of a rule with an optional toolchain of CC_TOOLCHAIN_TYPE, and the cpp fragment.
      is_used: Whether the wheel has any need of them. If not, nothing is found.

    Returns:
      A struct. `files` lists the toolchain's files but for its headers, `libraries` those of them
      that a binary may need at run time, and `strip` is the path of that tool, or None.
    """
    toolchain = cc_toolchain_of(ctx) if is_used else None
    if not toolchain:
        return struct(files = [], libraries = [], strip = None)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features, unsupported_features = ctx.disabled_features)
    linked_in = toolchain.dynamic_runtime_lib(feature_configuration = features)
    files = [file for file in depset(transitive = [toolchain.all_files, linked_in]).to_list() if "/include/" not in file.path]

    # A toolchain that is written with rules names its tools for each action, and has no tool paths.
    has_action = cc_common.action_is_enabled(feature_configuration = features, action_name = "strip")
    strip = cc_common.get_tool_for_action(feature_configuration = features, action_name = "strip") if has_action else toolchain.strip_executable
    return struct(files = files, libraries = [file for file in files if _is_run_time_library(file)], strip = strip or None)
