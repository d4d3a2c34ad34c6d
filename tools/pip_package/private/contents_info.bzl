"""What the aspect reports of each target."""

visibility("private")

ContentsInfo = provider(
    "What a target brings to a wheel. All but `label` and `kind` are depsets.",
    fields = {
        "built": "Files that this build linked, as opposed to prebuilt ones.",
        "distributions": "The names of other distributions whose code it imports, and leaves to pip.",
        "imports": "Import roots.",
        "kind": "binary, file, group, library, proto or python.",
        "label": "Of the rule.",
        "libraries": "Shared libraries that ship if a binary needs them.",
        "links": "For each shared object linked here, struct(file, label, archives).",
        "own": "Bundles that ship if the target is listed, and not if it is only linked against.",
        "placed": "Bundles that ship either way.",
        "programs": "The labels of the py_binary rules here and below.",
        "static": "For each library linked statically, struct(label, files).",
    },
)

_DEPSETS = ["built", "distributions", "imports", "libraries", "links", "own", "placed", "programs", "static"]

def bundle(label, files, imports = (), extension = None, library = False, incidental = False):
    """Some files of one target.

    Args:
      label: Who to name as their origin.
      files: A depset.
      imports: The import roots of the Python library that they belong to.
      extension: The PyExtensionInfo, if py_extension made them.
      library: Whether they are shared libraries that need no particular place.
      incidental: Whether they are runfiles, which may hold mere link inputs.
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
    return bundle(old.label, old.files, old.imports or imports, old.extension, old.library, old.incidental)

def with_files(old, files):
    return bundle(old.label, depset(files), old.imports, old.extension, old.library, old.incidental)

def contents_info(label, kind, **fields):
    """Fields may be lists, or absent."""
    values = {name: fields.get(name, []) for name in _DEPSETS}
    depsets = {name: depset(value) if type(value) == "list" else value for name, value in values.items()}
    return ContentsInfo(label = label, kind = kind, **depsets)

def listed(target):
    """The contents of a rule, a source file or a generated file.

    Args:
      target: From an attribute that has the aspect.

    Returns:
      A ContentsInfo.
    """
    info = target[ContentsInfo] if ContentsInfo in target else None
    if info and info.label == target.label:
        return info

    # A generated file needs what its rule needs, but does not bring the rule's other outputs.
    needs = {name: getattr(info, name) for name in ["built", "libraries", "links", "placed"] if info}
    return contents_info(target.label, "file", own = [bundle(target.label, target[DefaultInfo].files)], **needs)

def merge(label, targets):
    infos = [listed(target) for target in targets]
    return contents_info(label, "group", **{
        name: depset(transitive = [getattr(info, name) for info in infos])
        for name in _DEPSETS
    })
