"""The attributes along which files and code reach a wheel."""

load(":paths.bzl", "is_shared_library")

visibility("private")

LINK_EDGES = ["deps", "implementation_deps", "roots"]

# The usual names under which a project's own rule takes a binary, to copy it to a module's name.
COPY_EDGES = ["binary", "extension"]
EDGES = LINK_EDGES + COPY_EDGES + ["data", "dynamic_deps", "pyi_srcs", "shared_library", "src", "srcs"]

def targets_in(ctx, *attrs):
    """For an aspect: the targets in those of `attrs` that the rule has.

    Args:
      ctx: Of the aspect.
      *attrs: Their names.

    Returns:
      A list of Target.
    """
    found = []
    for name in attrs:
        value = getattr(ctx.rule.attr, name, None)
        found.extend(value if type(value) == "list" else [value])
    return [item for item in found if type(item) == "Target"]

def shipped_targets(ctx):
    """For build_pip_package: the targets in all the attributes that have its aspects."""
    return ctx.attr.deps + ctx.attr.executables + ctx.attr.files.keys() + ctx.attr.data_files.keys() + ctx.attr.graft

def files_in(ctx, *attrs):
    return depset(transitive = [target[DefaultInfo].files for target in targets_in(ctx, *attrs)]).to_list()

def shared_outputs(target):
    return [file for file in target[DefaultInfo].files.to_list() if is_shared_library(file) and not file.is_source]

def library_files(target, ctx):
    """What a cc_library or a cc_import is made of: its shared libraries, and its code to link in.

    Args:
      target: The library.
      ctx: Of the aspect.

    Returns:
      Two lists of File.
    """
    inputs = files_in(ctx, "pic_static_library", "shared_library", "srcs", "static_library")
    code = [file for file in inputs if file.extension == "a"]
    if OutputGroupInfo in target and hasattr(target[OutputGroupInfo], "compilation_outputs"):
        code += target[OutputGroupInfo].compilation_outputs.to_list()
    return [file for file in inputs if is_shared_library(file)], code
