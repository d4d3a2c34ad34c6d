"""The provider in which the `contents` aspect reports on each target, and functions that build it."""

visibility("private")

ContentsInfo = provider(
    "What a target contributes to a wheel. Every field except `label` and `kind` is a depset.",
    fields = {
        "built": "The binaries that this build links, as opposed to prebuilt ones.",
        "distributions": "The names of other distributions that the target imports. pip installs those, so they do not ship.",
        "imports": "The import roots, which are the folders that Python imports the files from.",
        "kind": "The kind of target: binary, file, group, library, proto or python.",
        "label": "The label of the target that this describes.",
        "libraries": "The shared libraries that ship only if a binary needs them.",
        "links": "A struct(file, label, archives) for each shared object that the target or its dependencies link.",
        "own": "The bundles that ship if the target is listed, but not if it is only linked against.",
        "placed": "The bundles that ship even if the target is only linked against, such as its `data`.",
        "programs": "The labels of the py_binary rules among the target and its dependencies.",
        "required": "A struct(file, path, pin) for each shared library that a required wheel installs.",
        "static": "A struct(label, files) for each library that is linked statically.",
    },
)

_DEPSETS = ["built", "distributions", "imports", "libraries", "links", "own", "placed", "programs", "required", "static"]

def bundle(label, files, imports = (), extension = None, library = False, incidental = False):
    """Returns a bundle: some files of one target, with the facts that decide where they go in the wheel.

    Args:
      label: The target that reports and messages name as the origin of the files.
      files: A depset of the files.
      imports: The import roots of the Python library that the files belong to.
      extension: The PyExtensionInfo of the files, if py_extension made them.
      library: Whether the files are shared libraries that need no particular place in the wheel.
      incidental: Whether the files are runfiles, among which some may be needed only for linking.

    Returns:
      A struct with a field for each argument.
    """
    return struct(
        label = label,
        files = files,
        imports = tuple(imports),
        extension = extension,
        library = library,
        incidental = incidental,
    )

def with_imports(old, imports):
    """Returns a copy of a bundle that has the given import roots, unless it already has some."""
    return bundle(old.label, old.files, old.imports or imports, old.extension, old.library, old.incidental)

def with_files(old, files):
    """Returns a copy of a bundle that holds the given list of files instead of its own."""
    return bundle(old.label, depset(files), old.imports, old.extension, old.library, old.incidental)

def contents_info(label, kind, **fields):
    """Returns a ContentsInfo. Each depset field may be given as a list, and is empty if it is left out."""
    values = {name: fields.get(name, []) for name in _DEPSETS}
    depsets = {name: depset(value) if type(value) == "list" else value for name, value in values.items()}
    return ContentsInfo(label = label, kind = kind, **depsets)

def _own_files(target):
    return bundle(target.label, target[DefaultInfo].files)

def listed(target):
    """Returns what ships when a rule, a source file or a generated file is listed in an attribute.

    Args:
      target: A target from an attribute that has the `contents` aspect.

    Returns:
      A ContentsInfo.
    """
    info = target[ContentsInfo] if ContentsInfo in target else None
    if info and info.label == target.label:
        return info

    # A generated file carries the ContentsInfo of its rule. It needs the same libraries and data as
    # that rule, but must not bring the rule's other outputs into the wheel.
    needs = {name: getattr(info, name) for name in ["built", "libraries", "links", "placed", "required"] if info}
    return contents_info(target.label, "file", own = [_own_files(target)], **needs)

def merge(label, targets):
    """Returns one ContentsInfo that holds the contents of all the targets.

    Args:
      label: The label that the result gets.
      targets: Targets from attributes that have the `contents` aspect.

    Returns:
      A ContentsInfo.
    """

    # There may be thousands of source files, and each needs only a bundle.
    infos = {target: listed(target) for target in targets if ContentsInfo in target}
    own = [infos[target].own if target in infos else depset([_own_files(target)]) for target in targets]
    fields = {name: depset(transitive = [getattr(info, name) for info in infos.values()]) for name in _DEPSETS}
    return contents_info(label, "group", **(fields | {"own": depset(transitive = own)}))
