"""Divides a wheel's files among fragments, each compressed and cached by an action of its own.

Analysis sees no sizes or contents, so it goes by name. A file's group depends on that file alone:
adding or removing one disturbs no other group.
"""

load(":paths.bzl", "is_shared_library", "is_solib_link", "origin")
load(":placement.bzl", "SCRIPTS")

visibility("private")

_SHARDS = 8
_PYTHON_SUFFIXES = ["py", "pyi", "typed"]
_TEXT_SUFFIXES = "c cc cpp cuh def h hh hpp hxx inc inl json md proto rst td toml txt".split(" ")

def _shard(kind, path):
    return "{}-{}".format(kind, hash(path) % _SHARDS)

def _library_group(file):
    # By name, so that a library and Bazel's link to it make one action.
    return "native-%x" % (hash(file.basename) & 0xffffffff)

def _group_of(file):
    """The group's name, and whether its files may be binaries."""
    if file.is_directory:
        return "tree-%x" % (hash(file.short_path) & 0xffffffff), True
    if is_shared_library(file):
        return _library_group(file), True
    if file.extension in _PYTHON_SUFFIXES:
        return _shard("python", file.short_path), False
    if file.extension in _TEXT_SUFFIXES:
        return _shard("text", file.short_path), False
    return _shard("data", file.short_path), True

def _add(groups, name, may_be_native, file, **fields):
    if name not in groups:
        groups[name] = struct(name = name, may_be_native = may_be_native, files = [], entries = [])
    groups[name].files.append(file)
    groups[name].entries.append({"source": file.path} | {key: value for key, value in fields.items() if value})

def group_files(placed, libraries, grafts, toolchain_libraries, executables, built, strips):
    """Makes the entries of bazelwheel.wheel.manifest.

    Args:
      placed: Of struct(file, path, label, extension): the files that ship in any case.
      libraries: Files that ship if a binary needs them.
      grafts: Files that ship under a hashed name if a binary needs them.
      toolchain_libraries: Likewise, as a last resort.
      executables: Files to mark executable, as a dict.
      built: Files that this build linked, as a dict.
      strips: Whether to strip those.

    Returns:
      A list of struct(name, may_be_native, files, entries).
    """
    groups = {}
    for entry in placed:
        name, may_be_native = _group_of(entry.file)
        _add(
            groups,
            name,
            may_be_native,
            entry.file,
            target = origin(entry.label),
            path = "." if entry.path == "" else entry.path,
            abi = entry.extension and entry.extension.abi,
            executable = entry.file in executables or (entry.path or "").startswith(SCRIPTS),
            built = entry.file in built,
            strip = strips and entry.file in built,
        )

    # The library itself goes first: it is known by its own label, and whether to strip it.
    for role, files in [("library", sorted(libraries, key = is_solib_link)), ("graft", grafts)]:
        for file in files:
            target = origin(file.owner)
            _add(groups, _library_group(file), True, file, target = target, role = role, built = file in built, strip = strips and file in built)
    for file in toolchain_libraries:
        _add(groups, "toolchain", True, file, target = "the C++ toolchain", role = "toolchain")
    return groups.values()
