"""Lets repository rules fill the per-user cache through bazelwheel.provision."""

visibility("private")

_PACKAGE = Label("//tools/pip_package/bazelwheel:__init__.py")
_HOST_PYTHONS = ["python3", "python3.14", "python3.13", "python3.12", "python3.11"]
_IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))"
_RUN = """\
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
runpy.run_module("bazelwheel.frontend.run_provision", run_name="__main__")
"""
_LINK = "provisioned"
_TIMEOUT_SECONDS = 4 * 60 * 60

PROVISION_ENVIRON = ["BAZELWHEEL_CACHE"]

def python_lock(target_name, version):
    """Names the lock of one Python, for `provision`."""
    return "targets/{}/python-{}".format(target_name, version)

def _host_python(repository_ctx):
    # We read this variable without declaring it, because the result is the same on any Python.
    chosen = repository_ctx.os.environ.get("BAZELWHEEL_PYTHON")
    for python in [chosen] if chosen else [repository_ctx.which(name) for name in _HOST_PYTHONS]:
        if python and repository_ctx.execute([python, "-I", "-c", _IS_RECENT]).return_code == 0:
            return python
    fail("bazelwheel: found no Python 3.11 or newer to fetch its tools with. " +
         "Put python3 on PATH, or set BAZELWHEEL_PYTHON.")

def _link_into_repository(repository_ctx, entry, into):
    if not str(entry).startswith("/tmp/"):
        repository_ctx.symlink(entry, into + "/" + entry.basename)
        return

    # The sandbox has a /tmp of its own, where a symbolic link would dangle. So we make hard links
    # if we can, and else copies.
    for options in ["-al", "-a"]:
        result = repository_ctx.execute(["cp", options, entry, into])
        if result.return_code == 0:
            return
    fail("bazelwheel could not copy {}: {}".format(entry, result.stderr))

def provision(repository_ctx, locks = [], into = ".", **request):
    """Fills a cache folder, unless it is there, and links its entries into the repository.

    Args:
      repository_ctx: The context of the repository to link into.
      locks: The lock files that the result depends on, below provision/locks and without the suffix.
      into: The folder of the repository to link into. It has to exist.
      **request: The request for bazelwheel.frontend.run_provision.
    """
    package = repository_ctx.path(_PACKAGE).dirname
    repository_ctx.watch(package.get_child("provision", "provisioner.py"))
    for lock in locks:
        repository_ctx.watch(package.get_child("provision/locks/{}.lock".format(lock)))

    repository_ctx.report_progress("provisioning")
    command = ["-I", "-B", "-c", _RUN, package.dirname, json.encode(request), _LINK]
    result = repository_ctx.execute(
        [_host_python(repository_ctx)] + command,
        quiet = False,
        timeout = _TIMEOUT_SECONDS,
    )
    if result.return_code:
        fail("bazelwheel could not provision @{}; the reason is above.".format(repository_ctx.name))

    folder = repository_ctx.path(_LINK).realpath
    repository_ctx.delete(_LINK)

    # Watching the folder makes Bazel fetch the repository again if the cache has been cleared.
    repository_ctx.watch(folder)
    for entry in folder.readdir(watch = "no"):
        _link_into_repository(repository_ctx, entry, into)
