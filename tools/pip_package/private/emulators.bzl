"""The repositories with what wheel_test needs to run a wheel that is for another kind of machine."""

load(":machines.bzl", "TARGETS", "this_host")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")

visibility("private")

def _command(repository_ctx, host, target):
    """Returns the words that run a program for the target, each None if this machine lacks it."""
    if host.system != "linux" or target.system == "macos":
        return [None]
    if target.system == "windows":
        return [repository_ctx.which("wine") if host.architecture == target.architecture else None]
    qemu = [] if host.architecture == target.architecture else [repository_ctx.which("qemu-" + target.architecture)]
    loader = repository_ctx.path("/lib/ld-musl-{}.so.1".format(target.architecture))
    return qemu + ([loader if loader.exists else None] if target.libc == "musl" else [])

def _emulators_impl(repository_ctx):
    lines = ['package(default_visibility = ["//visibility:public"])']
    for target in TARGETS:
        command = _command(repository_ctx, this_host(repository_ctx), target)
        facts = {field: getattr(target, field) for field in ["architecture", "libc", "system"]}
        repository_ctx.file(target.name + ".json", json.encode(facts | {"command": [str(word) for word in command]}), executable = False)
        constraints = [str(Label("@platforms//:incompatible"))] if None in command else []
        lines.append('filegroup(name = "{0}", srcs = ["{0}.json"], target_compatible_with = {1})'.format(target.name, constraints))
    repository_ctx.file("BUILD.bazel", "\n".join(lines))

# It has a target for each platform, which makes Bazel skip a test that this machine cannot run. A
# local repository is written again whenever a server starts, and so finds a newly installed emulator.
emulators = repository_rule(_emulators_impl, environ = ["PATH"], local = True)

def _glibc_impl(repository_ctx):
    target = repository_ctx.attr.target
    provision(repository_ctx, locks = ["targets/{}/libraries".format(target)], kind = "libraries", target = target)
    repository_ctx.file("BUILD.bazel", 'filegroup(name = "files", srcs = glob(["*/sysroot/lib64/*.so*"]), visibility = ["//visibility:public"])')

# qemu loads a Python for manylinux with this C library.
glibc_for_qemu = repository_rule(_glibc_impl, attrs = {"target": attr.string()}, environ = PROVISION_ENVIRON)
