"""Where the Python code of a target is imported from."""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_INFOS")
load(":paths.bzl", "normalize")

visibility("private")

def py_infos(target):
    """The PyInfo providers of a target: Bazel 7's, rules_python's, both or neither."""
    return [target[info] for info in PY_INFOS if info in target]

def import_roots(ctx, targets):
    """The import roots of some targets, in the style of File.short_path.

    Args:
      ctx: Of a rule or an aspect.
      targets: Any targets. Those with no PyInfo have none.

    Returns:
      A list of paths.
    """

    # PyInfo has them as paths in runfiles, which start with the repository's name.
    paths = depset(transitive = [info.imports for target in targets for info in py_infos(target)]).to_list()
    return [
        normalize(path.partition("/")[2] if path.partition("/")[0] == ctx.workspace_name else "../" + path)
        for path in paths
    ]

def import_folders(ctx, targets, files):
    """PYTHONPATH for an action, which has each file below the output root that it was made in.

    Args:
      ctx: Of the rule.
      targets: The Python libraries that the action imports.
      files: A list of all their files.

    Returns:
      A list of folders, relative to the execution root.
    """
    outputs = {file.root.path or ".": None for file in files}
    repositories = {"../" + file.owner.workspace_name: None for file in files if file.owner.workspace_name}
    roots = [""] + import_roots(ctx, targets) + repositories.keys()
    return [output + "/" + root.replace("../", "external/", 1) for root in roots for output in outputs]
