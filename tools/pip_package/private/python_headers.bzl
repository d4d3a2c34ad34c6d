"""The aspect that finds which version of Python's headers each binary is compiled against.

A file name such as `_ext.so` does not reveal the version, and a workspace may take the headers from
anywhere.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")
load(":edges.bzl", "COPY_EDGES", "EDGES", "LINK_EDGES", "shipped_targets", "targets_in")
load(":paths.bzl", "is_shared_library")

visibility("private")

PythonHeadersInfo = provider(
    "Which Python headers a target and its dependencies are compiled against. Every field is a depset.",
    fields = {
        "binaries": "A struct(file, headers) for each shared object whose code sees Python's headers.",
        "headers": "The patchlevel.h and pyconfig.h of each Python that this target's code sees. They state its version.",
        "libraries": "The labels of the libraries that see Python's headers and do not set Py_LIMITED_API themselves.",
    },
)

_VERSION_HEADERS = ["patchlevel.h", "pyconfig.h"]

def _infos(ctx, *attrs):
    return [target[PythonHeadersInfo] for target in targets_in(ctx, *attrs) if PythonHeadersInfo in target]

def _own_version_headers(target, ctx, below):
    if CcInfo not in target:
        return []

    # A rule such as current_py_cc_headers forwards headers without having deps that the aspect could
    # follow. For such a rule, search all its transitive headers and not only the direct ones.
    context = target[CcInfo].compilation_context
    files = context.direct_headers + context.direct_textual_headers if below or ctx.rule.kind.startswith("cc_") else context.headers.to_list()
    folders = [file.dirname for file in files if file.basename == "Python.h"]
    return [file for file in files if file.basename in _VERSION_HEADERS and file.dirname in folders] if folders else []

def _sets_limited_api(ctx):
    words = [word for name in ["copts", "defines", "local_defines"] for word in getattr(ctx.rule.attr, name, [])]
    return "Py_LIMITED_API" in " ".join(words)

def _python_headers_impl(target, ctx):
    linked = _infos(ctx, *LINK_EDGES)
    only_gathers = ctx.rule.kind in ["filegroup", "py_binary", "py_library", "py_package"]
    seen = [] if only_gathers else linked + _infos(ctx, "dynamic_deps", "src", "srcs", *COPY_EDGES)
    headers = depset(_own_version_headers(target, ctx, linked), transitive = [info.headers for info in seen])
    outputs = target[DefaultInfo].files.to_list() if headers and ctx.rule.kind not in ["cc_import", "cc_library"] else []
    compiles = headers and ctx.rule.kind == "cc_library" and not _sets_limited_api(ctx)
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
    """Maps each shared object of a build_pip_package rule to the Python version headers that it saw, if any."""
    infos = [target[PythonHeadersInfo] for target in shipped_targets(ctx) if PythonHeadersInfo in target]
    return {binary.file: binary.headers.to_list() for binary in depset(transitive = [info.binaries for info in infos]).to_list()}
