"""Planning a wheel of binaries that link to musl."""

import pytest

from support.planning import Tree, calling, defining, thread_local


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


def musl_module(tree, source=""):
    musl = tree.library("libc.musl-x86_64.so.1", "", "-nostdlib", placed=False)
    return tree.module("_core.so", source, "-nostdlib", musl)


def test_binaries_that_link_to_musl_get_its_tag(tree):
    musl_module(tree, calling("strlcpy", "pthread_create"))

    assert tree.plan().linking.tags.platforms == ("musllinux_1_2_x86_64",)
    assert not tree.warnings()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (calling("backtrace"), "uses backtrace, which glibc has and musl does not"),
        (calling("lost"), "uses lost, which no library that it loads defines"),
        (thread_local(8), "initial-exec thread-local data, which musl refuses"),
    ],
)
def test_what_musl_would_not_load_is_refused(tree, source, message):
    musl_module(tree, source)

    assert message in tree.failure()


def test_two_c_libraries_are_refused(tree):
    musl_module(tree)
    tree.library("libx.so")

    assert "_core.so (//:t): is built for musl, in a manylinux wheel" in tree.failure()


def test_a_build_for_musl_refuses_glibc(tmp_path):
    tree = Tree(tmp_path, "musl")
    tree.module("_core.so")

    assert "is built for glibc, in a musllinux wheel" in tree.failure()


def test_a_name_that_musl_takes_for_its_own_is_changed_or_refused(tmp_path):
    tree = Tree(tmp_path, "musl")
    library = tree.library("libutil.so", defining("own"), "-nostdlib", placed=False)
    tree.module("_core.so", calling("own"), "-nostdlib", library)

    assert len(list(tree.install(libraries=[library]).glob("pkg.libs/libutil-*.so"))) == 1
    tree.add("libutil.so", library.read_bytes())
    assert "libutil.so, which musl takes for a part of itself" in tree.failure()
