"""The repository that says how far HEAD is from the latest git tags.

Only a rule that lists it in `data` makes Bazel fetch it, and then again after each commit or tag.
"""

visibility("private")

_FILE = "bazelwheel-git-tags.json"

# HEAD, and the places where a commit, a checkout or a tag leaves its mark.
_WATCHED_FILES = ["HEAD", "packed-refs", "reftable/tables.list", "shallow"]

def _git(repository_ctx, *arguments):
    """The lines that git prints, or none if it fails."""
    git = repository_ctx.which("git")
    result = repository_ctx.execute([git, "-C", repository_ctx.workspace_root] + list(arguments)) if git else None
    return result.stdout.splitlines() if result and result.return_code == 0 else []

def _git_path(repository_ctx, name):
    (path,) = _git(repository_ctx, "rev-parse", "--git-path", name)
    return repository_ctx.path(path) if path.startswith("/") else repository_ctx.workspace_root.get_child(path)

def _watch(repository_ctx):
    repository_ctx.watch(repository_ctx.workspace_root.get_child(".git"))
    if not _git(repository_ctx, "rev-parse", "--git-dir"):
        return
    for name in _WATCHED_FILES + _git(repository_ctx, "symbolic-ref", "--quiet", "HEAD"):
        repository_ctx.watch(_git_path(repository_ctx, name))
    tags = _git_path(repository_ctx, "refs/tags")
    repository_ctx.watch(tags)
    if tags.is_dir:
        repository_ctx.watch_tree(tags)

def _prefix(tag):
    """What stands before the version: "v" in "v1", "lib" in "lib1.2", and "s3-" in "s3-1.2"."""
    for index in range(len(tag)):
        before = tag[index - 1] if index else ""
        has_dot = tag[index:].lstrip("0123456789").startswith(".")
        if tag[index].isdigit() and (has_dot or before == "v" or not before.isalnum()):
            return tag[:index]
    return None

def _git_tags_impl(repository_ctx):
    _watch(repository_ctx)

    # Which kind of tag counts is in pyproject.toml, which only an action reads. So all are described.
    tags = _git(repository_ctx, "tag", "--no-column", "--merged", "HEAD")
    prefixes = {_prefix(tag): None for tag in tags}
    described = {
        prefix: "".join(_git(repository_ctx, "describe", "--tags", "--long", "--abbrev=9", "--match", prefix + "[0-9]*"))
        for prefix in prefixes
        if prefix != None
    }
    repository_ctx.file(_FILE, json.encode(described), executable = False)
    repository_ctx.file("BUILD.bazel", 'alias(name = "tags", actual = "%s", visibility = ["//visibility:public"])\n' % _FILE)

git_tags = repository_rule(_git_tags_impl, local = True)
