"""The attributes through which files and code reach a wheel, and helpers that let aspects read them."""

load(":paths.bzl", "is_shared_library")

visibility("private")

# The attributes that name code to be linked into a C++ target.
LINK_EDGES = ["deps", "implementation_deps", "roots"]

# The attributes in which a project's own rule usually takes a binary that it copies to a module's name.
COPY_EDGES = ["binary", "extension"]

# All the attributes that the aspects follow.
EDGES = LINK_EDGES + COPY_EDGES + ["data", "dynamic_deps", "pyi_srcs", "shared_library", "src", "srcs"]

def targets_in(ctx, *attrs):
    """Returns the targets in some attributes of the rule that an aspect is visiting.

    Args:
      ctx: The aspect's context.
      *attrs: The names of the attributes. Those that the rule does not have are skipped.

    Returns:
      A list of Target.
    """
    found = []
    for name in attrs:
        value = getattr(ctx.rule.attr, name, None)
        found.extend(value if type(value) == "list" else [value])
    return [item for item in found if type(item) == "Target"]

def shipped_targets(ctx):
    """Returns the targets in every attribute of a build_pip_package rule that has the aspects."""
    return ctx.attr.deps + ctx.attr.executables + ctx.attr.files.keys() + ctx.attr.data_files.keys() + ctx.attr.graft

def files_in(ctx, *attrs):
    """Returns the files of the targets in some attributes of the rule that an aspect is visiting."""
    return depset(transitive = [target[DefaultInfo].files for target in targets_in(ctx, *attrs)]).to_list()

def shared_outputs(target):
    """Returns the shared libraries that a target builds."""
    return [file for file in target[DefaultInfo].files.to_list() if is_shared_library(file) and not file.is_source]

def library_files(target, ctx):
    """Returns the files that a cc_library or a cc_import consists of.

    Args:
      target: The library.
      ctx: The context of the aspect that is visiting the library.

    Returns:
      Two lists of File: its prebuilt shared libraries, and the archives and objects that get linked in.
    """
    inputs = files_in(ctx, "pic_static_library", "shared_library", "srcs", "static_library")
    code = [file for file in inputs if file.extension == "a"]
    if OutputGroupInfo in target and hasattr(target[OutputGroupInfo], "compilation_outputs"):
        code += target[OutputGroupInfo].compilation_outputs.to_list()
    return [file for file in inputs if is_shared_library(file)], code
