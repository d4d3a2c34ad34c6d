"""Paths in the style of File.short_path: "pkg/file", or "../repository/pkg/file"."""

visibility("private")

def repository_path(label):
    """The folder of a label's package."""
    repository = "../" + label.workspace_name if label.workspace_name else ""
    return normalize(repository + "/" + label.package)

def apparent_name(repository):
    """Bzlmod's canonical names differ between Bazel releases: "zlib~", "+_repo_rules+zlib"."""
    return repository.replace("~", "+").rstrip("+").rpartition("+")[2]

def origin(label):
    """A label as users write it."""
    repository = "@" + apparent_name(label.workspace_name) if label.workspace_name else ""
    return "{}//{}:{}".format(repository, label.package, label.name)

def normalize(path):
    """Resolves "." and "..". The root is the empty string.

    Args:
      path: A relative path.

    Returns:
      The same place, with ".." only at the start.
    """
    parts = []
    for part in path.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ["", "."]:
            parts.append(part)
    return "/".join(parts)

def below(path, folder):
    """`path` relative to `folder` by whole components, or None if it lies elsewhere."""
    if not folder:
        return None if path.startswith("../") else path
    return path[len(folder) + 1:] if path.startswith(folder + "/") else None

def in_repository(path):
    """The path from the root of its own repository."""
    return path.split("/", 2)[-1] if path.startswith("../") else path

def is_shared_library(file):
    """Whether the name is that of a shared object: x.so, or x.so.1.2."""
    stem, found, version = file.basename.rpartition(".so")
    return bool(stem and found and (not version or version[0] == "." and version[1:2].isdigit()))

def is_solib_link(file):
    """Whether it is Bazel's link to a library that a binary loads from the build tree."""
    return "/_solib_" in "/" + file.short_path

def shell_quote(path):
    return "'{}'".format(path.replace("'", "'\\''"))
