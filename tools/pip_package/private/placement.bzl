"""Decides which files ship, and the path that each of them has in the wheel."""

load(":contents_info.bzl", "listed", "merge")
load(":paths.bzl", "below", "in_repository", "is_solib_link", "normalize", "repository_path")

visibility("private")

# This folder stands for the wheel's NAME-VERSION.data folder. Analysis does not know the name or the
# version, so the last action fills them in.
DATA = ".data"
SCRIPTS = DATA + "/scripts/"
_SCHEMES = ["data", "headers", "platlib", "purelib", "scripts"]

def _checked_path(ctx, attribute, path):
    if path.startswith("/") or ".." in path.split("/"):
        fail('{}: {} holds "{}". Give a relative path with no "..".'.format(ctx.label, attribute, path))
    return normalize(path)

def _paths_from(file, roots):
    """Returns the file's path relative to each of the `roots` that holds it, starting with the deepest root."""
    paths = ["" if file.is_directory and file.short_path == root else below(file.short_path, root) for root in roots]
    return sorted([path for path in paths if path != None], key = len)

def _interpreter_repositories(graph):
    """Returns a dict whose keys are the repositories that hold a Python interpreter.

    The runfiles of a py_binary include a whole interpreter. A custom rule may pass those runfiles on,
    and the interpreter must not ship.
    """
    runfiles = [bundle.files for bundle in graph.own.to_list() + graph.placed.to_list() if bundle.incidental and graph.programs]
    files = depset(transitive = runfiles).to_list()
    return {file.owner.workspace_name: None for file in files if in_repository(file.short_path).startswith("bin/python3") and file.owner.workspace_name}

def _ships(file, bundle, left_out):
    if file.short_path.startswith("../") and "/site-packages/" in file.short_path + "/":
        return False  # This is another distribution's code, which pip installs.
    if not bundle.incidental:
        return True
    is_launcher = file.owner in left_out.programs
    is_link_input = is_solib_link(file) or file in left_out.libraries
    return not (is_launcher or is_link_input or file.owner.workspace_name in left_out.repositories or "/__pycache__/" in file.path)

def _shared_roots(graph, owners, project):
    """Returns the import roots that may also place the files of other libraries.

    A root that is itself a package is left out, because it would tear that package apart. So is a
    root that holds a whole project or repository, because it says nothing about where a file belongs.
    """
    packages = {file.short_path.rpartition("/")[0]: None for file in owners if file.basename == "__init__.py"}
    return [
        root
        for root in graph.imports.to_list()
        if root not in packages and in_repository(root + "/") not in ["", "/"] and below(project + "/", root) == None
    ]

def _bundle_by_file(graph):
    """Maps each file that ships to its bundle.

    If a file is in several bundles, one whose import roots hold the file is preferred.
    """
    left_out = struct(
        libraries = {file: None for file in graph.libraries.to_list()},
        programs = {label: None for label in graph.programs.to_list()},
        repositories = _interpreter_repositories(graph),
    )
    owners = {}
    for bundle in graph.own.to_list() + graph.placed.to_list():
        for file in bundle.files.to_list():
            if _ships(file, bundle, left_out) and not (file in owners and _stays_with_owner(owners[file], bundle, file)):
                owners[file] = bundle
    return owners

def _stays_with_owner(owner, rival, file):
    """Returns whether a file stays with the bundle `owner` when it is also found in the bundle `rival`."""
    return _paths_from(file, owner.imports) or not _paths_from(file, rival.imports)

def _default_path(file, bundle, stripped, shared_roots, project):
    """Returns a file's path in the wheel, or None if it goes to the wheel's folder of libraries."""
    paths = (
        _paths_from(file, list(bundle.imports) + stripped) or
        reversed(_paths_from(file, shared_roots)) or
        _paths_from(file, [project])
    )
    if paths:
        return paths[0]
    return None if bundle.library else in_repository(file.short_path)

def _default_entries(ctx, graph):
    """Returns an entry for each file of the graph, at the path that its import roots give it."""
    project = ctx.file.pyproject.short_path.rpartition("/")[0]
    owners = _bundle_by_file(graph)
    prefixes = [_checked_path(ctx, "strip_prefix", prefix) for prefix in [ctx.attr.strip_prefix] + ctx.attr.strip_prefixes]
    by_prefix = {prefix: normalize(project + "/" + prefix) for prefix in prefixes if prefix}
    for prefix, root in by_prefix.items():
        if not [file for file in owners if _paths_from(file, [root])]:
            fail('{}: strip_prefix "{}" matches no file. Give the path of a folder, relative to the folder of {}.'.format(
                ctx.label,
                prefix,
                ctx.file.pyproject.short_path,
            ))
    stripped = by_prefix.values()
    roots = _shared_roots(graph, owners, project)
    return [
        _entry(file, bundle.label, bundle, _default_path(file, bundle, stripped, roots, project))
        for file, bundle in owners.items()
    ]

def _entry(file, label, bundle, path):
    return struct(file = file, path = path, label = label, extension = bundle.extension)

def _explicit_entries(ctx, attribute, target, destination):
    """Returns the entries for one target of `files` or `data_files`, whose destination is a file or a folder."""
    info = listed(target)
    files = {file: bundle for bundle in info.own.to_list() if not bundle.incidental for file in bundle.files.to_list()}
    path = _checked_path(ctx, attribute, destination)
    if not files:
        fail("{}: {} in `{}` has no file to ship. For headers, list a filegroup.".format(ctx.label, target.label, attribute))
    if path and not destination.endswith("/"):
        if len(files) > 1:
            fail('{}: {} has {} files, but "{}" is the path of a single file. End it with "/" to name a folder.'.format(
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

def _data_file_entries(ctx, target, destination):
    """Returns the entries for one target of `data_files`, whose destination starts with an install scheme.

    Files for purelib and platlib go to the wheel's root, because installers put all three in one place.
    """
    scheme, _, path = destination.partition("/")
    if scheme not in _SCHEMES:
        fail('{}: data_files holds "{}". Start it with one of {}, and a slash.'.format(ctx.label, destination, ", ".join(_SCHEMES)))
    folder = "" if scheme.endswith("lib") else DATA + "/" + scheme
    entries = _explicit_entries(ctx, "data_files", target, path)
    return [_entry(entry.file, entry.label, entry, normalize(folder + "/" + entry.path)) for entry in entries]

def _without_excluded(ctx, entries):
    for excluded in ctx.attr.exclude:
        path = _checked_path(ctx, "exclude", excluded)
        kept = [entry for entry in entries if not ((entry.path or "") + "/").startswith(path + "/")]
        if not path or len(kept) == len(entries):
            fail('{}: exclude holds "{}", which matches no file. Give the path that a file or folder has in the wheel.'.format(ctx.label, excluded))
        entries = kept
    return entries

def _check_module_name(ctx, entry):
    """Fails if a Cython module ships under another name than the one that was compiled into it.

    Pickling and relative cimports would break under the other name.
    """
    folder, _, file_name = entry.path.rpartition("/")
    name = normalize(folder + "/" + file_name.partition(".")[0]).replace("/", ".")
    if name != entry.extension.module:
        fail('{}: {} is compiled as the module {}, but ships as {}. Give it module = "{}".'.format(ctx.label, entry.label, entry.extension.module, name, name))

def place(ctx, elsewhere):
    """Finds the files that a build_pip_package rule ships, and gives each its path in the wheel.

    Args:
      ctx: The context of the build_pip_package rule.
      elsewhere: A dict whose keys are the files that the base wheels hold. Such a file ships again
        only if `files` or `data_files` lists it.

    Returns:
      The merged ContentsInfo, and a list of struct(file, path, label, extension). The path is None for
      a shared library that goes to the wheel's folder of libraries.
    """
    graph = merge(ctx.label, ctx.attr.deps + ctx.attr.executables + ctx.attr.files.keys() + ctx.attr.data_files.keys())
    named = [entry for target, path in ctx.attr.files.items() for entry in _explicit_entries(ctx, "files", target, path)]
    in_schemes = [entry for target, path in ctx.attr.data_files.items() for entry in _data_file_entries(ctx, target, path)]

    # A file in `data_files` also ships at its default path if `deps` include it.
    in_deps = _bundle_by_file(merge(ctx.label, ctx.attr.deps)) if in_schemes else {}
    moved = {entry.file: None for entry in named} | {entry.file: None for entry in in_schemes if entry.file not in in_deps}
    others = [entry for entry in _default_entries(ctx, graph) if entry.file not in moved and entry.file not in elsewhere]
    placed = _without_excluded(ctx, named + in_schemes + others)
    for entry in placed:
        if entry.extension and entry.extension.module:
            _check_module_name(ctx, entry)
    return graph, placed
