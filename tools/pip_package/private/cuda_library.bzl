"""The cuda_library macro, which compiles .cu files with nvcc and the workspace's C++ toolchain."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_common", "cc_library")
load(":compiler.bzl", "CC_TOOLCHAIN_TYPE", "cc_toolchain_of")
load(":cuda_repositories.bzl", "CUDA_LIBRARIES")
load(":paths.bzl", "shell_quote")

visibility("//tools/pip_package")

_COMMON_ATTRS = ["features", "tags", "target_compatible_with", "testonly"]
_HEADER_ATTRS = ["defines", "hdrs", "include_prefix", "includes", "strip_include_prefix", "textual_hdrs"]
_PRIVATE_HEADERS = [".cuh", ".h", ".hh", ".hpp", ".inc"]

def _code_flag(ctx, architecture):
    kind, _, number = architecture.partition("_")
    if kind not in ["compute", "sm"] or not number.rstrip("af").isdigit():
        fail('{}: architectures holds "{}". Write "sm_90" for SASS, or "compute_90" for PTX.'.format(ctx.label, architecture))
    return "--generate-code=arch=compute_{},code={}".format(number, architecture)

def _host_compiler(ctx, toolchain, headers):
    """Writes a script that runs the toolchain's compiler with all its flags, for nvcc to call.

    nvcc's own way to pass flags on would split them at commas and spaces.
    """
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features, unsupported_features = ctx.disabled_features)
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        include_directories = headers.includes,
        preprocessor_defines = depset(ctx.attr.local_defines, transitive = [headers.defines]),
        quote_include_directories = headers.quote_includes,
        system_include_directories = depset(transitive = [headers.system_includes, headers.external_includes]),
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.host_copts,
    )
    action = {"action_name": ACTION_NAMES.cpp_compile, "feature_configuration": features}
    flags = cc_common.get_memory_inefficient_command_line(variables = variables, **action)

    # nvcc parses the code itself, so it has to be the one that is told the version of C++.
    standards = [flag for flag in flags if flag.startswith("-std=")]
    words = [cc_common.get_tool_for_action(**action)] + [flag for flag in flags if flag not in standards + ["-c"]]
    script = ctx.actions.declare_file("{}.host/{}".format(ctx.label.name, "clang" if "clang" in toolchain.compiler else "gcc"))
    ctx.actions.write(script, '#!/bin/sh\nexec {} "$@"\n'.format(" ".join([shell_quote(word) for word in words])), is_executable = True)
    return struct(
        environment = cc_common.get_environment_variables(variables = variables, **action),
        nvcc_flags = [flag.replace("gnu++", "c++") for flag in standards[-1:] if not [own for own in ctx.attr.copts if own.lstrip("-").startswith("std")]],
        script = script,
    )

def _objects_impl(ctx):
    if not ctx.attr.architectures:
        fail('{}: architectures is empty. Name the GPUs to compile for, such as ["sm_80", "compute_80"].'.format(ctx.label))
    toolchain, headers = cc_toolchain_of(ctx), ctx.attr.headers[CcInfo].compilation_context
    host = _host_compiler(ctx, toolchain, headers)
    flags = [_code_flag(ctx, each) for each in ctx.attr.architectures] + host.nvcc_flags
    if ctx.var["COMPILATION_MODE"] == "dbg":
        flags.append("--device-debug")
    sources = [file for file in ctx.files.srcs if file.extension == "cu"]
    private_headers = [file for file in ctx.files.srcs if file.extension != "cu"]
    outputs = []
    for source in sources:
        output = ctx.actions.declare_file("{}.objects/{}.o".format(ctx.label.name, source.short_path.removeprefix("../")))

        # Without these, symbols are named after a process id, a random number and an absolute path.
        reproducible = ["--objdir-as-tempdir", "--frandom-seed=" + output.short_path] + [
            "-X{}=--orig_src_path_name,{}".format(tool, source.path)
            for tool in ["cicc", "cudafe"]
        ]
        ctx.actions.run(
            executable = ctx.file.nvcc,
            arguments = ["--compiler-bindir", host.script.path, "--compile", source.path, "-o", output.path] + reproducible + flags + ctx.attr.copts,
            env = {"PATH": "/usr/bin:/bin"} | ctx.configuration.default_shell_env | host.environment | {"PWD": "/proc/self/cwd"},
            inputs = depset([source, host.script] + private_headers + ctx.files.nvcc_files, transitive = [headers.headers, toolchain.all_files]),
            outputs = [output],
            mnemonic = "CudaCompile",
            progress_message = "Compiling " + source.short_path.replace("%", "_"),
            toolchain = CC_TOOLCHAIN_TYPE,
        )
        outputs.append(output)
    return DefaultInfo(files = depset(outputs))

_objects = rule(
    implementation = _objects_impl,
    attrs = {
        "architectures": attr.string_list(),
        "copts": attr.string_list(),
        "headers": attr.label(providers = [CcInfo]),
        "host_copts": attr.string_list(),
        "local_defines": attr.string_list(),
        "nvcc": attr.label(allow_single_file = True),
        "nvcc_files": attr.label(),
        "srcs": attr.label_list(allow_files = [".cu"] + _PRIVATE_HEADERS),
    },
    fragments = ["cpp"],
    toolchains = [CC_TOOLCHAIN_TYPE],
)

def cuda_library(name, cuda, architectures, srcs, deps = [], copts = [], host_copts = [], local_defines = [], **kwargs):
    """Compiles CUDA sources into a `cc_library` that depends on CUDA's run-time library.

    Args:
      name: The name of the library.
      cuda: The major version of CUDA: `"12"` or `"13"`.
      architectures: The code to generate, such as `"sm_90"` for SASS and `"compute_90"` for PTX.
      srcs: The `.cu` files, and headers that only they include.
      deps: The libraries that the sources use, such as `@bazelwheel//tools/pip_package/cuda:cublas13`.
      copts: Options for nvcc.
      host_copts: Options for the C++ compiler that nvcc runs.
      local_defines: The same as in `cc_library`.
      **kwargs: Further attributes, such as `hdrs`, which are passed to `cc_library`.
    """
    if cuda not in CUDA_LIBRARIES.keys():
        fail("{}: cuda is {}. Give one of {}.".format(name, repr(cuda), ", ".join([repr(each) for each in CUDA_LIBRARIES])))
    hidden = {key: kwargs[key] for key in _COMMON_ATTRS if key in kwargs} | {"visibility": ["//visibility:private"]}
    for_headers = {key: kwargs[key] for key in _HEADER_ATTRS if key in kwargs}

    # Under another name, it is no duplicate if `deps` lists it too.
    cc_library(name = name + ".cudart", deps = [Label("//tools/pip_package/cuda:cudart" + cuda)], **hidden)
    deps = deps + [name + ".cudart"]
    cc_library(name = name + ".headers", deps = deps + kwargs.get("implementation_deps", []), **(for_headers | hidden))
    _objects(
        name = name + ".nvcc",
        architectures = architectures,
        copts = copts,
        headers = name + ".headers",
        host_copts = host_copts,
        local_defines = local_defines,
        nvcc = Label("@bazelwheel_nvcc{}//:bin/nvcc".format(cuda)),
        nvcc_files = Label("@bazelwheel_nvcc{}//:files".format(cuda)),
        srcs = srcs,
        **hidden
    )
    cc_library(name = name, srcs = [name + ".nvcc"], deps = deps, **({"linkstatic": True} | kwargs))
