"""The aspect that finds which Python's headers each binary is compiled against.

A file name such as `_ext.so` does not tell, and a workspace may take its headers from anywhere.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")
load(":edges.bzl", "COPY_EDGES", "EDGES", "LINK_EDGES", "shipped_targets", "targets_in")
load(":paths.bzl", "is_shared_library")

visibility("private")

PythonHeadersInfo = provider(
    "All are depsets.",
    fields = {
        "binaries": "struct(file, headers) for each shared object here or below that sees any.",
        "headers": "The headers that state the version, of each Python that this target's code sees.",
        "libraries": "The labels of the libraries here or below whose sources see Python's headers.",
    },
)

_VERSION_HEADERS = ["patchlevel.h", "pyconfig.h"]

def _infos(ctx, *attrs):
    return [target[PythonHeadersInfo] for target in targets_in(ctx, *attrs) if PythonHeadersInfo in target]

def _own_headers(target, ctx, below):
    if CcInfo not in target:
        return []

    # A rule with no deps to follow, such as current_py_cc_headers, may still forward many headers.
    context = target[CcInfo].compilation_context
    files = context.direct_headers + context.direct_textual_headers if below or ctx.rule.kind.startswith("cc_") else context.headers.to_list()
    folders = [file.dirname for file in files if file.basename == "Python.h"]
    return [file for file in files if file.basename in _VERSION_HEADERS and file.dirname in folders] if folders else []

def _chooses_its_api(ctx):
    words = [word for name in ["copts", "defines", "local_defines"] for word in getattr(ctx.rule.attr, name, [])]
    return "Py_LIMITED_API" in " ".join(words)

def _python_headers_impl(target, ctx):
    linked = _infos(ctx, *LINK_EDGES)
    only_gathers = ctx.rule.kind in ["filegroup", "py_binary", "py_library", "py_package"]
    seen = [] if only_gathers else linked + _infos(ctx, "dynamic_deps", "src", "srcs", *COPY_EDGES)
    headers = depset(_own_headers(target, ctx, linked), transitive = [info.headers for info in seen])
    outputs = target[DefaultInfo].files.to_list() if headers and ctx.rule.kind not in ["cc_import", "cc_library"] else []
    compiles = headers and ctx.rule.kind == "cc_library" and not _chooses_its_api(ctx)
    return PythonHeadersInfo(
        binaries = depset(
            [struct(file = file, headers = headers) for file in outputs if is_shared_library(file)],
            transitive = [info.binaries for info in _infos(ctx, *EDGES)],
        ),
        headers = headers,
        libraries = depset([ctx.label] if compiles else [], transitive = [info.libraries for info in linked]),
    )

python_headers = aspect(
    implementation = _python_headers_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES,
    provides = [PythonHeadersInfo],
)

def headers_by_binary(ctx):
    """For build_pip_package: a dict from each shared object that saw Python's headers to a list of those."""
    infos = [target[PythonHeadersInfo] for target in shipped_targets(ctx) if PythonHeadersInfo in target]
    return {binary.file: binary.headers.to_list() for binary in depset(transitive = [info.binaries for info in infos]).to_list()}
