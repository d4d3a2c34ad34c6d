"""Gives each file its path in the wheel."""

load(":contents.bzl", "ContentsInfo", "listed", "merge")
load(":paths.bzl", "below", "in_repository", "is_solib_link", "normalize", "repository_path")

visibility("private")

def _checked_path(ctx, attribute, path):
    if path.startswith("/") or ".." in path.split("/"):
        fail('{}: {} holds "{}". Give a relative path with no "..".'.format(ctx.label, attribute, path))
    return normalize(path)

def _below_deepest(file, roots):
    """The path from the deepest of `roots` (a dict) that holds the file, else None."""
    path = file.short_path
    if file.is_directory and path in roots:
        return ""  # A generated directory that is itself an import root.
    parts = path.split("/")
    for depth in range(len(parts) - 1, -1, -1):
        root = "/".join(parts[:depth])
        if root in roots and root != "..":
            return below(path, root)
    return None

def _default_path(file, own_roots, all_roots, project):
    for roots in [own_roots, all_roots, {project: None}]:
        path = _below_deepest(file, roots)
        if path != None:
            return path
    return in_repository(file.short_path)

def _ships(file, bundle, libraries):
    if file.short_path.startswith("../") and "/site-packages/" in file.short_path + "/":
        return False  # Another distribution's code: pip installs that.
    return not (bundle.incidental and (is_solib_link(file) or file in libraries))

def _by_default(ctx, graph, project):
    prefix = _checked_path(ctx, "strip_prefix", ctx.attr.strip_prefix)
    stripped = {normalize(project + "/" + prefix): None} if prefix else {}
    all_roots = {root: None for root in graph.imports.to_list()} | stripped
    libraries = {file: None for file in graph.libraries.to_list()}
    placed = {}
    for bundle in graph.placed.to_list():
        own_roots = {root: None for root in bundle.imports} | stripped if bundle.imports else {}
        for file in bundle.files.to_list():
            if file not in placed and _ships(file, bundle, libraries):
                path = _default_path(file, own_roots, all_roots, project)
                if bundle.library and _below_deepest(file, all_roots | {project: None}) == None:
                    path = None  # It has no place of its own, so it joins the other libraries.
                placed[file] = struct(file = file, path = path, label = bundle.label, abi = bundle.abi)
    for root in stripped:
        if not [file for file in placed if file.short_path == root or below(file.short_path, root)]:
            fail('{}: strip_prefix "{}" matches no file. It is whole folder names, relative to {}.'.format(
                ctx.label,
                prefix,
                ctx.file.pyproject.short_path,
            ))
    return placed

def _explicit_files(target):
    """The files that stand for a target in `files`, each with its ABI tags if known."""
    info = target[ContentsInfo] if ContentsInfo in target else None
    if not info or not info.own:
        return {file: None for file in target[DefaultInfo].files.to_list()}
    return {file: bundle.abi for bundle in info.own.to_list() for file in bundle.files.to_list()}

def _explicitly(ctx, target, destination):
    files = _explicit_files(target)
    path = _checked_path(ctx, "files", destination)
    is_folder = destination.endswith("/") or not path
    if not files:
        fail("{}: {} in `files` has no file to ship. For headers, list a filegroup.".format(ctx.label, target.label))
    if len(files) > 1 and not is_folder:
        fail('{}: {} has {} files, and "{}" names one. End it with "/" to name a folder.'.format(
            ctx.label,
            target.label,
            len(files),
            destination,
        ))

    # Members of a group keep their folders. Whether it is one must not depend on its size.
    is_group = ContentsInfo in target and not target[ContentsInfo].own
    placed = []
    for file, abi in files.items():
        name = is_group and below(file.short_path, repository_path(target.label)) or file.basename
        full_path = normalize(path + "/" + name) if is_folder else path
        placed.append(struct(file = file, path = full_path, label = target.label, abi = abi))
    return placed

def place(ctx):
    """Follows the rule's attributes through the graph.

    Args:
      ctx: Of a build_pip_package rule.

    Returns:
      The merged ContentsInfo, and a list of struct(file, path, label, abi). The path is None for
      a shared library that goes to the wheel's folder of libraries.
    """
    graph = merge([listed(target) for target in ctx.attr.deps + ctx.attr.executables + ctx.attr.files.keys()])
    project = ctx.file.pyproject.short_path.rpartition("/")[0]
    explicit = [entry for target, path in ctx.attr.files.items() for entry in _explicitly(ctx, target, path)]
    overridden = {entry.file: None for entry in explicit}
    default = _by_default(ctx, graph, project)
    return graph, explicit + [entry for file, entry in default.items() if file not in overridden]
