"""Finds the import roots of targets, which are the folders that Python imports their code from."""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_INFOS")
load(":paths.bzl", "normalize")

visibility("private")

def py_infos(target):
    """Returns a list of a target's PyInfo providers. It may have Bazel 7's, rules_python's, both or neither."""
    return [target[info] for info in PY_INFOS if info in target]

def import_roots(ctx, targets):
    """Returns the import roots of some targets.

    Args:
      ctx: The context of a rule or an aspect.
      targets: The targets. Those without a PyInfo are skipped.

    Returns:
      A list of paths, written like File.short_path.
    """

    # PyInfo gives the roots as runfiles paths, which start with the name of the repository.
    paths = depset(transitive = [info.imports for target in targets for info in py_infos(target)]).to_list()
    return [
        normalize(path.partition("/")[2] if path.partition("/")[0] == ctx.workspace_name else "../" + path)
        for path in paths
    ]

def import_folders(ctx, targets, files):
    """Returns the PYTHONPATH with which an action can import some Python libraries.

    An action has no runfiles tree: each file lies below the output root in which it was made. So every
    import root is repeated for each of those output roots.

    Args:
      ctx: The context of the rule that declares the action.
      targets: The Python libraries that the action imports.
      files: A list of all the files of those libraries.

    Returns:
      A list of folders, relative to the execution root.
    """
    outputs = {file.root.path or ".": None for file in files}
    repositories = {"../" + file.owner.workspace_name: None for file in files if file.owner.workspace_name}
    roots = [""] + import_roots(ctx, targets) + repositories.keys()
    return [output + "/" + root.replace("../", "external/", 1) for root in roots for output in outputs]
