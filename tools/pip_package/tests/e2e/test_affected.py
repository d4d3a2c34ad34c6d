"""Seeded random changes: each test that running everything would run again must be chosen."""

import random
from pathlib import Path

import pytest

from bazelwheel.bazel.graph import Label
from bazelwheel.review import affected, checkout, git, policy
from bazelwheel.review.change import Change
from support.commands import PROVISIONER
from support.repositories import Repository
from support.workspace import BAZELRC

PACKAGES = "abcdef"
RULES = """
    load(":salt.bzl", "SALT")

    def _digest(ctx):
        output = ctx.actions.declare_file(ctx.label.name + ".out")
        salt = [SALT, ctx.attr.salt, ctx.var.get("salt", ""), ctx.toolchains["//kit:type"].salt]
        names = [file.path for file in ctx.files.srcs]
        ctx.actions.run_shell(
            inputs = ctx.files.srcs, outputs = [output],
            command = "(echo '#!/bin/sh'; echo \\\\# $(echo '%s' | cat - %s | cksum)) >%s" % (
                "".join(salt + names), " ".join(names), output.path))
        return DefaultInfo(files = depset([output]), executable = output)

    _ATTRS = {"srcs": attr.label_list(allow_files = True), "salt": attr.string()}
    digest = rule(_digest, attrs = _ATTRS, toolchains = ["//kit:type"], executable = True)
    digest_test = rule(_digest, attrs = _ATTRS, toolchains = ["//kit:type"], test = True)
"""
FIXED = {
    "WORKSPACE": """
        load("@bazelwheel//tools/pip_package:deps.bzl", "bazelwheel_offline_stand_ins")
        load("//rules:locked.bzl", "locked")
        bazelwheel_offline_stand_ins()
        locked(name = "locked")
        local_repository(name = "vendor", path = "vendor")
        register_toolchains("//kit/...")
    """,
    ".bazelrc": BAZELRC + "import %workspace%/more.rc\n",
    "more.rc": "build --define=salt=SALT",
    "pyproject.toml": "",
    "deps.pinned": "SALT",
    "rules/BUILD": "",
    "rules/defs.bzl": RULES,
    "rules/salt.bzl": 'SALT = "SALT"',
    "rules/macro.bzl": 'def own():\n    return "SALT" + str(native.glob(["*.note"]))',
    "rules/locked.bzl": """
        def _locked(ctx):
            ctx.file("data", ctx.read(ctx.workspace_root.get_child("deps.pinned"), watch = "yes"))
            ctx.file("BUILD", 'exports_files(["data"])')
        locked = repository_rule(_locked)
    """,
    "kit/BUILD": """
        load(":kit.bzl", "kit")
        toolchain_type(name = "type", visibility = ["//visibility:public"])
        kit(name = "kit", salt = "SALT")
        toolchain(name = "toolchain", toolchain = "kit", toolchain_type = "type")
    """,
    "kit/kit.bzl": """
        def _kit(ctx):
            return platform_common.ToolchainInfo(salt = ctx.attr.salt + "SALT")
        kit = rule(_kit, attrs = {"salt": attr.string()})
    """,
    "vendor/WORKSPACE": "",
    "vendor/data": "SALT",
    "vendor/BUILD": """
        filegroup(name = "all", srcs = ["data", "@//a:lib"], visibility = ["//visibility:public"])
    """,
}
SHARED = ["more.rc", "deps.pinned", "rules/salt.bzl", "rules/macro.bzl", "kit/BUILD", "kit/kit.bzl"]


def workspace(chance):
    files = dict(FIXED)
    for index, name in enumerate(PACKAGES):
        below = [f"//{other}:lib" for other in PACKAGES[:index] if chance.random() < 0.3]
        outside = {"e": ["@locked//:data"], "f": ["@vendor//:all"]}.get(name, [])
        files |= {f"{name}/{file}": "SALT" for file in ("1.txt", "2.md", "x.note", "sub/3.txt")}
        files[f"{name}/BUILD"] = f"""
            load("//rules:defs.bzl", "digest", "digest_test")
            load("//rules:macro.bzl", "own")
            digest(name = "lib", srcs = glob(["**/*.txt"]) + {below}, salt = "SALT",
                   visibility = ["//visibility:public"])
            digest_test(name = "test", srcs = [":lib"] + {outside})
            digest_test(name = "docs_test", srcs = glob(["*.md"]), salt = own())
        """
    return files


def mutations(files, chance):
    def salted(name):
        head, _, tail = files[name].rpartition("SALT")
        return {name: f"{head}x{chance.getrandbits(30)}{tail}"}

    def own(name):
        return f"{chance.choice(PACKAGES[1:])}/{name}"

    yield from map(salted, [*SHARED, "vendor/data", "a/1.txt"])
    yield from (salted(own(name)) for name in ("1.txt", "2.md", "BUILD", "sub/3.txt"))
    yield from ({own(name): None} for name in ("1.txt", "2.md", "x.note"))
    yield {"a/BUILD": None}
    yield from ({own(name): ""} for name in ("new.txt", "new.md", "new.note", "sub/BUILD"))
    yield {own("1.txt"): None, own("moved.txt"): "SALT"}
    yield {own("2.md"): None, own("moved.md"): "SALT"} | salted(own("1.txt"))


def stale_tests(project):
    """Those that did not pass from the cache."""
    _, events = project.test(["//..."], ["--noshow_progress", "--test_summary=none"])
    results = (event for event in events if event.get("testResult", {}).get("cachedLocally"))
    cached = {Label.parse(event["id"]["testResult"]["label"]) for event in results}
    present = [name for name in PACKAGES if (project.root / name / "BUILD").exists()]
    return {Label(name, test) for name in present for test in ("test", "docs_test")} - cached


@pytest.mark.release
@pytest.mark.parametrize("seed", range(4))
def test_no_affected_test_is_missed(tmp_path, seed):
    chance = random.Random(seed)
    files = workspace(chance)
    repository = Repository(tmp_path, files)
    (tmp_path / "d/link.txt").symlink_to("../b/link.md")
    (tmp_path / "b/link.md").symlink_to("../c/2.md")
    repository.commit({})
    narrow = 0
    with repository.cleaned_up():
        for mutation in [*mutations(files, chance), {"c/2.md": "through links"}, {}]:
            repository.propose(mutation)
            if not mutation:  # The link in the middle leads elsewhere.
                (tmp_path / "b/link.md").unlink()
                (tmp_path / "b/link.md").symlink_to("../vendor/BUILD")
                repository.commit({})
            change = Change.between(git.Repository(tmp_path), "main")
            with checkout.opened(change, Path(), ["--disk_cache="], PROVISIONER) as tree:
                tree.switch(change.fork)
                stale_tests(tree.project())
                scope = affected.find(change, policy.read(change, None), tree)
                stale = stale_tests(tree.project())
            assert stale, mutation
            assert not [label for label in stale if not scope.includes(label)], mutation
            narrow += not scope.everything

    assert narrow >= 10
