"""Gives each file its path in the wheel."""

load(":contents_info.bzl", "listed", "merge")
load(":paths.bzl", "below", "in_repository", "is_solib_link", "normalize", "repository_path")

visibility("private")

def _checked_path(ctx, attribute, path):
    if path.startswith("/") or ".." in path.split("/"):
        fail('{}: {} holds "{}". Give a relative path with no "..".'.format(ctx.label, attribute, path))
    return normalize(path)

def _paths_from(file, roots):
    """The file's path from each of `roots` that holds it, the deepest root first."""
    paths = ["" if file.is_directory and file.short_path == root else below(file.short_path, root) for root in roots]
    return sorted([path for path in paths if path != None], key = len)

def _ships(file, bundle, libraries):
    if file.short_path.startswith("../") and "/site-packages/" in file.short_path + "/":
        return False  # Another distribution's code: pip installs that.
    return not (bundle.incidental and (is_solib_link(file) or file in libraries))

def _shared_roots(graph, owners, project):
    """The import roots that may also serve files of other libraries.

    One that is itself a package would tear that package apart, and one that holds a whole project
    or repository says nothing.
    """
    packages = {file.short_path.rpartition("/")[0]: None for file in owners if file.basename == "__init__.py"}
    return [
        root
        for root in graph.imports.to_list()
        if root not in packages and in_repository(root + "/") not in ["", "/"] and below(project + "/", root) == None
    ]

def _owners(graph):
    """For each file that ships, its bundle: if it is in several, one whose import roots hold it."""
    libraries = {file: None for file in graph.libraries.to_list()}
    owners = {}
    for bundle in graph.own.to_list() + graph.placed.to_list():
        for file in bundle.files.to_list():
            if _ships(file, bundle, libraries) and not (file in owners and _keeps(owners[file], bundle, file)):
                owners[file] = bundle
    return owners

def _keeps(owner, rival, file):
    return _paths_from(file, owner.imports) or not _paths_from(file, rival.imports)

def _default_path(file, bundle, stripped, shared_roots, project):
    paths = (
        _paths_from(file, list(bundle.imports) + stripped) or
        reversed(_paths_from(file, shared_roots)) or
        _paths_from(file, [project])
    )
    if paths:
        return paths[0]
    return None if bundle.library else in_repository(file.short_path)

def _by_default(ctx, graph):
    project = ctx.file.pyproject.short_path.rpartition("/")[0]
    prefix = _checked_path(ctx, "strip_prefix", ctx.attr.strip_prefix)
    stripped = [normalize(project + "/" + prefix)] if prefix else []
    owners = _owners(graph)
    if stripped and not [file for file in owners if _paths_from(file, stripped)]:
        fail('{}: strip_prefix "{}" matches no file. It is whole folder names, relative to {}.'.format(
            ctx.label,
            prefix,
            ctx.file.pyproject.short_path,
        ))
    roots = _shared_roots(graph, owners, project)
    return [
        _entry(file, bundle.label, bundle, _default_path(file, bundle, stripped, roots, project))
        for file, bundle in owners.items()
    ]

def _entry(file, label, bundle, path):
    return struct(file = file, path = path, label = label, abi = bundle.abi)

def _explicitly(ctx, target, destination):
    info = listed(target)
    files = {file: bundle for bundle in info.own.to_list() if not bundle.incidental for file in bundle.files.to_list()}
    path = _checked_path(ctx, "files", destination)
    if not files:
        fail("{}: {} in `files` has no file to ship. For headers, list a filegroup.".format(ctx.label, target.label))
    if path and not destination.endswith("/"):
        if len(files) > 1:
            fail('{}: {} has {} files, and "{}" names one. End it with "/" to name a folder.'.format(
                ctx.label,
                target.label,
                len(files),
                destination,
            ))
        return [_entry(file, target.label, bundle, path) for file, bundle in files.items()]

    placed = []
    for file, bundle in files.items():
        roots = list(bundle.imports) or [repository_path(target.label)]
        names = _paths_from(file, roots) if info.kind in ["group", "python"] else []
        placed.append(_entry(file, target.label, bundle, normalize(path + "/" + (names + [file.basename])[0])))
    return placed

def place(ctx, elsewhere):
    """Follows the rule's attributes through the graph.

    Args:
      ctx: Of a build_pip_package rule.
      elsewhere: A dict of the files that other wheels hold. They ship only if `files` says so.

    Returns:
      The merged ContentsInfo, and a list of struct(file, path, label, abi). The path is None for
      a shared library that goes to the wheel's folder of libraries.
    """
    graph = merge(ctx.label, ctx.attr.deps + ctx.attr.executables + ctx.attr.files.keys())
    explicit = [entry for target, path in ctx.attr.files.items() for entry in _explicitly(ctx, target, path)]
    overridden = {entry.file: None for entry in explicit}
    return graph, explicit + [entry for entry in _by_default(ctx, graph) if entry.file not in overridden and entry.file not in elsewhere]
