"""The repository rule that records how far HEAD is from the latest git tags, to derive a version from.

Bazel fetches the repository only if a rule lists it in `data`, and fetches it again after each
commit or tag.
"""

visibility("private")

_FILE = "bazelwheel-git-tags.json"

# The files in the git folder that a commit, a checkout or a new tag may change.
_WATCHED_FILES = ["HEAD", "packed-refs", "reftable/tables.list", "shallow"]

def _git(repository_ctx, *arguments):
    """Runs git in the workspace and returns the lines that it prints, or an empty list if it fails."""
    git = repository_ctx.which("git")
    result = repository_ctx.execute([git, "-C", repository_ctx.workspace_root] + list(arguments)) if git else None
    return result.stdout.splitlines() if result and result.return_code == 0 else []

def _git_path(repository_ctx, name):
    (path,) = _git(repository_ctx, "rev-parse", "--git-path", name)
    return repository_ctx.path(path) if path.startswith("/") else repository_ctx.workspace_root.get_child(path)

def _watch(repository_ctx):
    """Makes Bazel fetch this repository again when HEAD or a tag changes."""
    repository_ctx.watch(repository_ctx.workspace_root.get_child(".git"))
    if not _git(repository_ctx, "rev-parse", "--git-dir"):
        return
    for name in _WATCHED_FILES + _git(repository_ctx, "symbolic-ref", "--quiet", "HEAD"):
        repository_ctx.watch(_git_path(repository_ctx, name))
    tags = _git_path(repository_ctx, "refs/tags")
    repository_ctx.watch(tags)
    if tags.is_dir:
        repository_ctx.watch_tree(tags)

def _tag_prefix(tag):
    """Returns the text before the version in a tag, or None if the tag has no version.

    That is "v" in "v1", "lib" in "lib1.2", and "s3-" in "s3-1.2".
    """
    for index in range(len(tag)):
        before = tag[index - 1] if index else ""
        has_dot = tag[index:].lstrip("0123456789").startswith(".")
        if tag[index].isdigit() and (has_dot or before == "v" or not before.isalnum()):
            return tag[:index]
    return None

def _git_tags_impl(repository_ctx):
    _watch(repository_ctx)

    # pyproject.toml says which tag prefix counts, but only an action reads that file. So HEAD is
    # described once for each prefix that occurs, and the action picks one.
    tags = _git(repository_ctx, "tag", "--no-column", "--merged", "HEAD")
    prefixes = {_tag_prefix(tag): None for tag in tags}
    described = {
        prefix: "".join(_git(repository_ctx, "describe", "--tags", "--long", "--abbrev=9", "--match", prefix + "[0-9]*"))
        for prefix in prefixes
        if prefix != None
    }
    repository_ctx.file(_FILE, json.encode(described), executable = False)
    repository_ctx.file("BUILD.bazel", 'alias(name = "tags", actual = "%s", visibility = ["//visibility:public"])\n' % _FILE)

git_tags = repository_rule(_git_tags_impl, local = True)
