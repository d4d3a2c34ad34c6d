"""Divides a wheel's files into groups, each of which is compressed and cached by an action of its own.

Analysis cannot see the size or contents of a file, so the group is chosen by the file's name. It
depends on no other file, so adding or removing a file leaves all other groups cached.
"""

load(":paths.bzl", "is_shared_library", "is_solib_link", "origin")
load(":placement.bzl", "SCRIPTS")

visibility("private")

# A group that has changed is read whole, and in a sandbox it is also compressed whole. Data files may
# be huge, so they are spread more widely. A group with no file costs nothing.
_SHARDS = {"data": 64, "python": 8, "text": 8}
_PYTHON_SUFFIXES = ["py", "pyi", "typed"]
_TEXT_SUFFIXES = "c cc cpp cuh def h hh hpp hxx inc inl json md proto rst td toml txt".split(" ")

def _shard(kind, path):
    return "{}-{}".format(kind, hash(path) % _SHARDS[kind])

def _library_group(file):
    # Group by base name, so that one action handles both a library and Bazel's symlink to it.
    return "native-%x" % (hash(file.basename) & 0xffffffff)

def _group_of(file):
    """Returns the name of a file's group, and whether the files of that group may be binaries."""
    if file.is_directory:
        return "tree-%x" % (hash(file.short_path) & 0xffffffff), True
    if is_shared_library(file):
        return _library_group(file), True
    if file.extension in _PYTHON_SUFFIXES:
        return _shard("python", file.short_path), False
    if file.extension in _TEXT_SUFFIXES:
        return _shard("text", file.short_path), False
    return _shard("data", file.short_path), True

def _add(groups, further, name, may_be_native, file, **fields):
    if name not in groups:
        groups[name] = struct(name = name, may_be_native = may_be_native, debug_files = [], entries = [], files = [])
    source, debug_info = further.replacements.get(file, file), further.debug_info.get(file)
    fields |= {"debug_info": debug_info and debug_info.path, "replaces": source != file and file.path}
    groups[name].files.append(source)
    groups[name].debug_files.extend([debug_info] if debug_info else [])
    groups[name].entries.append({"source": source.path} | {key: value for key, value in fields.items() if value})

def group_files(placed, libraries, grafts, toolchain_libraries, executables, built, strips, further):
    """Sorts the files into groups, and makes the manifest entry of each (see bazelwheel.wheel.manifest).

    Args:
      placed: A struct(file, path, label, extension) for each file that always ships.
      libraries: The libraries that ship only if a binary needs them.
      grafts: The libraries that ship under a hashed name if a binary needs them.
      toolchain_libraries: The compiler's libraries, which are grafted if a binary needs one and
        nothing else supplies it.
      executables: A dict whose keys are the files to mark as executable.
      built: A dict whose keys are the files that this build links.
      strips: Whether to strip the files in `built`.
      further: The result of `further_results`.

    Returns:
      A list of struct(name, may_be_native, files, debug_files, entries), one for each group.
    """
    groups = {}
    for entry in placed:
        name, may_be_native = _group_of(entry.file)
        _add(
            groups,
            further,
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

    # Sort each library before Bazel's symlink to it. Only the library itself has the right label,
    # and tells whether it should be stripped.
    for role, files in [("library", sorted(libraries, key = is_solib_link)), ("graft", grafts)]:
        for file in files:
            target = origin(file.owner)
            _add(groups, further, _library_group(file), True, file, target = target, role = role, built = file in built, strip = strips and file in built)
    for file in toolchain_libraries:
        _add(groups, further, "toolchain", True, file, target = "the C++ toolchain", role = "toolchain")
    return groups.values()
