"""Helpers for labels and paths.

Paths are written like File.short_path: "pkg/file" in the main repository, and
"../repository/pkg/file" in any other.
"""

visibility("private")

def repository_path(label):
    """Returns the path of the folder that holds a label's package."""
    repository = "../" + label.workspace_name if label.workspace_name else ""
    return normalize(repository + "/" + label.package)

def apparent_name(repository):
    """Returns the name by which users know a repository.

    Bzlmod's canonical names differ between Bazel releases: "zlib~" and "+_repo_rules+zlib" are both "zlib".

    Args:
      repository: The canonical name of the repository.
    """
    return repository.replace("~", "+").rstrip("+").rpartition("+")[2]

def origin(label):
    """Returns a label as a user would write it, such as `@zlib//:zlib`."""
    repository = "@" + apparent_name(label.workspace_name) if label.workspace_name else ""
    return "{}//{}:{}".format(repository, label.package, label.name)

def normalize(path):
    """Resolves the "." and ".." components of a path.

    Args:
      path: A relative path.

    Returns:
      The same path, with ".." only at its start. The root is the empty string.
    """
    parts = []
    for part in path.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ["", "."]:
            parts.append(part)
    return "/".join(parts)

def below(path, folder):
    """Returns `path` relative to `folder`, or None if it is not inside that folder."""
    if not folder:
        return None if path.startswith("../") else path
    return path[len(folder) + 1:] if path.startswith(folder + "/") else None

def in_repository(path):
    """Returns a path relative to the root of the repository that holds it."""
    return path.split("/", 2)[-1] if path.startswith("../") else path

def is_shared_library(file):
    """Returns whether a file is named like a shared library or a module: x.so, x.so.1.2, x.dylib, x.dll or x.pyd."""
    stem, found, version = file.basename.rpartition(".so")
    is_elf = stem and found and (not version or version[0] == "." and version[1:2].isdigit())
    return bool(is_elf) or file.basename.lower().endswith((".dll", ".dylib", ".pyd"))

def is_solib_link(file):
    """Returns whether a file is one of the symlinks through which binaries load libraries in Bazel's output tree."""
    return "/_solib_" in "/" + file.short_path

def shell_quote(path):
    """Returns a path quoted as one word for a POSIX shell."""
    return "'{}'".format(path.replace("'", "'\\''"))
