"""Turns the .pyx source of an extension into C or C++."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_common")
load(":action_toolchains.bzl", "SCRIPT_TOOLCHAIN")
load(":py_generate.bzl", "PypiToolsInfo", "run_python")

visibility("private")

CythonInfo = provider("Marks the rule that replaces the srcs of an extension when they include a .pyx file.", fields = [])

# Cython recognises a package by its __init__.py. It reads the other kinds for cimport and include.
_FOR_CYTHON = ["pxd", "pxi", "py", "pyx"]

def _package_root(pyx, module):
    """Returns the folder from which the module's own package can be cimported."""
    return "/".join(pyx.path.split("/")[:-1 - module.count(".")]) or "."

def _main_source(ctx):
    sources = [file for file in ctx.files.srcs if file.extension == "pyx"]
    named = [file for file in sources if file.basename == ctx.attr.module.rpartition(".")[2] + ".pyx"]
    if len(named or sources) != 1:
        fail("{}: srcs has {} .pyx files. Name the one that is the module after it, so that the others are only included.".format(ctx.label, len(sources)))
    return (named or sources)[0]

def _cython_sources_impl(ctx):
    pyx = _main_source(ctx)
    is_cpp = "--cplus" in ctx.attr.flags or "-+" in ctx.attr.flags
    output = ctx.actions.declare_file(ctx.label.name + (".cpp" if is_cpp else ".c"))
    libraries = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps if CcInfo in dep]).compilation_context
    declarations = [file for file in libraries.headers.to_list() if file.extension in _FOR_CYTHON]
    own = [file for file in ctx.files.srcs if file.extension in _FOR_CYTHON]

    # A generated file lies in another tree than the source files of the same folder.
    folders = depset([file.dirname or "." for file in own])
    roots = depset([_package_root(pyx, ctx.attr.module)], transitive = [folders, libraries.includes, libraries.system_includes, libraries.quote_includes])
    run_python(
        ctx,
        arguments = [ctx.file._runner.path, pyx.path, "--module-name", ctx.attr.module, "--output-file", output.path] +
                    ["-I" + root for root in roots.to_list()] + ctx.attr.flags,
        deps = [ctx.attr.cython],
        inputs = depset(own + declarations + [ctx.file._runner]),
        outputs = [output],
        mnemonic = "Cython",
    )

    # Quoted includes in the C code are relative to the .pyx file, not to where Bazel puts that code.
    includes = cc_common.create_compilation_context(quote_includes = folders)
    return [
        CcInfo(compilation_context = includes),
        CythonInfo(),
        DefaultInfo(files = depset([output] + [file for file in ctx.files.srcs if file not in own])),
    ]

cython_sources = rule(
    implementation = _cython_sources_impl,
    attrs = {
        "cython": attr.label(default = "@bazelwheel_cython", providers = [PypiToolsInfo]),
        "deps": attr.label_list(allow_files = True),
        "flags": attr.string_list(),
        "module": attr.string(),
        "srcs": attr.label_list(allow_files = True),
        "_runner": attr.label(default = "//tools/pip_package/bazelwheel:frontend/standalone/cythonize.py", allow_single_file = True),
    },
    toolchains = [SCRIPT_TOOLCHAIN],
)
