"""Wheels that name another as their base."""

import pytest

from support.workspace import Project, write

CORE = """
    package(default_visibility = ["//visibility:public"])
    cc_library(name = "counter", srcs = ["counter.c"], deps = ["@bzip2"])
    cc_shared_library(name = "shared", deps = [":counter"])
    py_extension(name = "core/ext", srcs = ["//common:module.c"], deps = [":counter"],
                 dynamic_deps = [":shared"])
    py_library(name = "python", srcs = ["core/__init__.py"], deps = [":core/ext"])
"""
COUNTER = """
    #include <bzlib.h>
    int count;
    int value(void) { return count += *BZ2_bzlibVersion() - '0'; }
"""
PLUGIN = """
    package(default_visibility = ["//visibility:public"])
    py_extension(name = "{name}/ext", srcs = ["//common:module.c", "direct.c"],
                 deps = ["//plugin_core:counter", "@bzip2"],
                 dynamic_deps = ["//plugin_core:shared"])
"""
DIRECT = "#include <bzlib.h>\nconst char* (*keep)(void) = BZ2_bzlibVersion;"


@pytest.fixture
def core(workspace):
    files = {"counter.c": COUNTER, "core/__init__.py": ""}
    return Project(workspace / "plugin_core").define(
        CORE,
        'deps = [":python"], graft = ["@bzip2"]',
        files,
        name="The.Core",
        project='version = "2.1"',
    )


def define_plugin(project, name, base="//plugin_core:wheel"):
    wheel = f"""base = "{base}", graft = ["@bzip2"],
        deps = [":{name}/ext", "//plugin_core:python", "//plugin_core:shared"]"""
    return project.define(PLUGIN.format(name=name), wheel, {"direct.c": DIRECT}, name=name)


def test_plugins_use_the_libraries_of_their_bases(core, project, environment):
    first = define_plugin(project, "first")
    second = define_plugin(
        Project(project.folder / "inner"), "second", f"//{project.folder.name}:wheel"
    )
    wheels = [core.build(), *(each.build(excludes_libraries=True) for each in (first, second))]

    assert [len(wheel.payload) for wheel in wheels[1:]] == [1, 1]
    assert wheels[1].headers("METADATA").get_all("Requires-Dist") == ["the-core==2.1"]
    assert wheels[2].headers("METADATA").get_all("Requires-Dist") == ["first==1.0"]
    assert "warning" not in wheels[1].log
    assert "//plugin_core:counter" not in wheels[1].dist_info("sboms/bazelwheel.cdx.json")
    code = "import second.ext as a, first.ext as b, core.ext as c\n"
    code += "print(a.value(), b.value(), c.value())"
    assert environment.install(*wheels).output(code) == "1 2 3"


def test_a_plugin_may_not_overwrite_its_base(core, project):
    wheel = 'base = "//plugin_core:wheel", deps = ["core/__init__.py", "core/more.py"]'
    project.define("", wheel, {"core/__init__.py": "DIFFERENT = 1", "core/more.py": ""})
    assert "differs from the base's" in project.failure()

    write(project.folder, {"core/__init__.py": ""})
    assert project.build().payload == ["core/more.py"]


def test_wheel_test_installs_the_base(core, project):
    test = """
        import unittest, first.ext
        class Test(unittest.TestCase):
            def test(self):
                self.assertEqual(first.ext.value(), 1)
    """
    define_plugin(project, "first")
    with (project.folder / "BUILD").open("a") as build:
        build.write('wheel_test(name = "test", wheel = ":wheel", srcs = ["test.py"])\n')
    write(project.folder, {"test.py": test})

    assert "PASSED" in project.bazel("test", "--config=release", ":test").stdout


@pytest.mark.parametrize("core_is_editable", [False, True])
def test_an_editable_plugin(core, project, environment, core_is_editable):
    define_plugin(project, "first")
    environment.install(core.editable() if core_is_editable else core.build(), project.editable())
    write(core.folder, {"counter.c": COUNTER.replace("int count;", "int count = 10;")})

    code = "import first.ext as a, core.ext as b; print(a.value(), b.value())"
    assert environment.output(code) == ("11 12" if core_is_editable else "1 2")
