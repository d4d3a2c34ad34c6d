"""Which files ship, and under which paths."""

import os
import re

import pytest

from support.commands import run
from support.workspace import write

TREE_RULE = """
def _impl(ctx):
    tree = ctx.actions.declare_directory(ctx.label.name)
    ctx.actions.run_shell(outputs = [tree], command = "cd {} && {}".format(tree.path, ctx.attr.cmd))
    return [DefaultInfo(files = depset([tree]))]

tree = rule(_impl, attrs = {"cmd": attr.string()})
"""
CUSTOM_RULES = """
def _generate(ctx):
    file = ctx.actions.declare_file("_virtual_imports/pkg/x_pb2.py")
    ctx.actions.write(file, "")
    root = "/".join([ctx.workspace_name, ctx.label.package, "_virtual_imports"])
    return [PyInfo(transitive_sources = depset([file]), imports = depset([root]))]

def _wrap(ctx):
    runfiles = ctx.attr.dep[DefaultInfo].default_runfiles
    return [ctx.attr.dep[CcInfo], DefaultInfo(runfiles = runfiles)]

py_generator = rule(_generate)
cc_wrapper = rule(_wrap, attrs = {"dep": attr.label()})
"""


def empty(*names):
    return dict.fromkeys(names, "")


def test_follows_libraries_data_and_generated_files(project):
    targets = """
        genrule(name = "generate", outs = ["src/pkg/generated.py"], cmd = "echo 'x = 1' > $@")
        filegroup(name = "assets", srcs = ["src/pkg/assets/a.bin"])
        py_library(name = "leaf", srcs = ["src/pkg/leaf.py", ":generate"], imports = ["src"],
                   data = ["src/pkg/py.typed", "src/pkg/leaf.pyi", ":assets"])
        py_library(name = "top", srcs = ["src/pkg/__init__.py"], imports = ["src"],
                   deps = [":leaf"])
        py_library(name = "unrelated", srcs = ["src/pkg/unrelated.py"])
    """
    names = ["__init__.py", "assets/a.bin", "leaf.py", "leaf.pyi", "py.typed", "unrelated.py"]
    project.define(targets, 'deps = [":top"]', empty(*(f"src/pkg/{name}" for name in names)))

    shipped = sorted({*names, "generated.py"} - {"unrelated.py"})
    assert project.build().payload == [f"pkg/{name}" for name in shipped]


def test_one_librarys_imports_do_not_move_the_files_of_others(project):
    targets = """
        py_library(name = "flat", srcs = ["src/pkg/x_pb2.py"], imports = ["src/pkg"])
        py_library(name = "rootless", srcs = ["src/pkg/rootless.py"])
        filegroup(name = "assets", srcs = ["src/pkg/a.bin"])
        py_library(name = "input", srcs = ["other/tool.py"], imports = ["other"])
        genrule(name = "make", srcs = [":input"], outs = ["other/made.py", "other/unused.py"],
                cmd = "touch $(OUTS)")
        py_library(name = "top", srcs = ["src/pkg/__init__.py", "other/made.py"], imports = ["src"],
                   data = [":assets"], deps = [":flat", ":rootless"])
    """
    names = ["__init__.py", "a.bin", "rootless.py", "x_pb2.py"]
    files = empty("other/tool.py", *(f"src/pkg/{name}" for name in names))

    assert project.define(targets, 'deps = [":top"]', files).build().payload == [
        "other/made.py",
        *(f"pkg/{name}" for name in names[:3]),
        "x_pb2.py",
    ]


def test_custom_rules_keep_their_imports_and_data(project):
    targets = """
        load(":rules.bzl", "cc_wrapper", "py_generator")
        py_generator(name = "proto")
        cc_library(name = "value", srcs = ["//common:value.c"], data = ["pkg/table.bin"])
        cc_wrapper(name = "wrapped", dep = ":value")
        py_extension(name = "pkg/ext", srcs = ["//common:module.c"], limited_api = "3.11",
                     deps = [":wrapped", "@bazelwheel//tools/pip_package/python:headers"])
    """
    files = {"rules.bzl": CUSTOM_RULES, **empty("pkg/table.bin")}
    wheel = project.define(targets, 'deps = [":proto", ":pkg/ext"]', files).build()

    assert wheel.payload == ["pkg/ext.abi3.so", "pkg/table.bin", "pkg/x_pb2.py"]


def test_likely_mistakes_warn(project):
    assert "warning: the wheel holds only metadata" in project.define().build().log

    targets = 'py_library(name = "lib", srcs = ["pkg/__init__.py"], imports = ["pkg"])'
    log = project.define(targets, 'deps = [":lib"]', empty("pkg/__init__.py")).build().log
    assert "would be installed at the top of site-packages" in log


def test_strip_prefix_takes_whole_components(project):
    files = empty("src/pkg/a.py", "src2/b.py", "src/dist/pkg/c.py")
    one = project.define("", f'deps = {list(files)}, strip_prefix = "src/"', files).build()
    assert one.payload == ["dist/pkg/c.py", "pkg/a.py", "src2/b.py"]

    two = project.define("", f'deps = {list(files)}, strip_prefix = ["src", "src/dist"]').build()
    assert two.payload == ["pkg/a.py", "pkg/c.py", "src2/b.py"]


def test_files_attribute_places_groups_and_renames(project):
    targets = """
        filegroup(name = "headers", srcs = ["api.h", "detail/more.h"])
        py_library(name = "lib", srcs = ["moved.py"])
        py_library(name = "vendored", srcs = ["v/six.py"], data = ["v/six.json"], imports = ["v"])
    """
    placement = '{":headers": "pkg/include/", "moved.py": "pkg/__init__.py", '
    placement += '"deep/x.txt": "pkg/", ":vendored": "pkg/vendor/"}'
    files = empty("api.h", "detail/more.h", "moved.py", "deep/x.txt", "v/six.py", "v/six.json")
    wheel = project.define(targets, f'deps = [":lib"], files = {placement}', files).build()

    expected = ["__init__.py", "include/api.h", "include/detail/more.h"]
    expected += ["vendor/six.json", "vendor/six.py", "x.txt"]
    assert wheel.payload == [f"pkg/{name}" for name in expected]


def test_external_sources_ship_and_other_distributions_do_not(project, workspace, environment):
    build_file = """
        package(default_visibility = ["//visibility:public"])
        py_library(name = "plain", srcs = ["plain.py"])
        py_library(name = "rooted", srcs = ["python/rooted.py"], imports = ["python"])
        py_library(name = "six", srcs = ["site-packages/six.py"], imports = ["site-packages"])
        py_library(name = "tagged", srcs = ["tagged.py"], tags = ["pypi_name=tagged"])
    """
    sources = empty("plain.py", "python/rooted.py", "site-packages/six.py", "tagged.py")
    write(workspace / "outside" / "lib", {"BUILD": build_file, **sources})
    deps = [f"@outside//lib:{name}" for name in ("plain", "rooted", "six", "tagged")]
    wheel = project.define(wheel=f"deps = {deps}").build()

    assert wheel.payload == ["lib/plain.py", "rooted.py"]
    assert environment.install(wheel).output("import lib.plain, rooted; print('ok')") == "ok"


@pytest.mark.parametrize("actual", [":copy", ":pkg/ext.so"], ids=["rule", "file"])
def test_extension_made_as_pybind_extension_makes_it(project, environment, actual):
    targets = f"""
        cc_library(name = "value", srcs = ["//common:value.c"], data = ["pkg/table.bin"])
        cc_shared_library(name = "shared", deps = [":value"])
        cc_binary(name = "ext_binary.so", srcs = ["//common:module.c"], linkshared = True,
                  deps = [":value", "@bazelwheel//tools/pip_package/python:headers"],
                  dynamic_deps = [":shared"])
        genrule(name = "copy", srcs = [":ext_binary.so"], outs = ["pkg/ext.so"], cmd = "cp $< $@")
        alias(name = "ext", actual = "{actual}")
        py_library(name = "lib", data = [":ext"])
    """
    wheel = project.define(targets, 'deps = [":lib"]', empty("pkg/table.bin")).build()

    assert wheel.payload == ["pkg.libs/libshared.so", "pkg/ext.so", "pkg/table.bin"]
    assert wheel.elf("pkg/ext.so").get_section_by_name(".symtab") is None
    assert environment.install(wheel).output("import pkg.ext; print(pkg.ext.value())") == "42"


COPY_RULE = """
def _impl(ctx):
    module = ctx.actions.declare_file("pkg/ext.so")
    ctx.actions.symlink(output = module, target_file = (ctx.files.deps + ctx.files.extension)[0])
    return [DefaultInfo(files = depset([module]))]

copy = rule(_impl, attrs = {"deps": attr.label_list(), "extension": attr.label()})
"""


@pytest.mark.parametrize(
    "attribute", ['extension = ":bin"', 'deps = [":bin"]'], ids=["one", "deps"]
)
def test_extension_copied_by_a_rule_of_the_project(project, environment, attribute):
    targets = f"""
        load(":copy.bzl", "copy")
        cc_library(name = "value", srcs = ["//common:value.c"])
        cc_shared_library(name = "shared", deps = [":value"])
        cc_binary(name = "bin", srcs = ["//common:module.c"], linkshared = True,
                  deps = ["@bazelwheel//tools/pip_package/python:headers", "@pybind11"],
                  dynamic_deps = [":shared"])
        copy(name = "ext", {attribute})
    """
    wheel = project.define(targets, 'deps = [":ext"]', {"copy.bzl": COPY_RULE}).build()

    assert wheel.elf("pkg/ext.so").get_section_by_name(".symtab") is None
    assert '"name": "pybind11"' in wheel.dist_info("sboms/bazelwheel.cdx.json")
    assert environment.install(wheel).output("import pkg.ext; print(pkg.ext.value())") == "42"


def test_data_of_native_code_ships_and_its_sources_do_not(project):
    targets = """
        filegroup(name = "sources", srcs = ["//common:value.c"])
        cc_library(name = "value", srcs = [":sources"], data = ["pkg/table.bin"])
        py_extension(name = "pkg/ext", srcs = ["//common:module.c"], deps = [":value"],
                     limited_api = "3.11")
    """
    wheel = project.define(targets, 'deps = [":pkg/ext"]', empty("pkg/table.bin")).build()

    assert wheel.payload == ["pkg/ext.abi3.so", "pkg/table.bin"]


def test_generated_directory_is_sorted_and_rebuilds_the_same(project):
    targets = """
        load(":tree.bzl", "tree")
        tree(name = "pkg/gen", cmd = "echo z > z.py; mkdir m; echo m > m/m.py; echo a > a.py")
    """
    project.define(targets, 'deps = [":pkg/gen"]', {"tree.bzl": TREE_RULE})
    wheel = project.build()
    first = wheel.path.read_bytes()
    project.bazel("clean")

    assert wheel.payload == ["pkg/gen/a.py", "pkg/gen/m/m.py", "pkg/gen/z.py"]
    assert project.build().path.read_bytes() == first


def test_only_programs_scripts_and_listed_files_are_executable(project, environment):
    targets = 'cc_binary(name = "pkg/program", srcs = ["main.c"])\n'
    targets += 'cc_binary(name = "pkg/libv.so", srcs = ["//common:value.c"], linkshared = True)\n'
    targets += 'genrule(name = "generate", outs = ["pkg/generated.txt"], cmd = "touch $@")'
    files = {
        "main.c": '#include <stdio.h>\nint main() { puts("program"); }',
        "pkg/script": "#!/bin/sh\necho script\n",
        **empty("pkg/listed.jar", "pkg/data.bin"),
    }
    deps = [":pkg/program", ":pkg/libv.so", ":generate", "pkg/script", "pkg/data.bin"]
    project.define(targets, f'deps = {deps}, executables = ["pkg/listed.jar"]', files)
    (project.folder / "pkg/data.bin").chmod(0o755)
    environment.pip("install", "--no-index", project.build().path)

    folder = environment.site_packages / "pkg"
    executable = {file.name for file in folder.iterdir() if os.access(file, os.X_OK)}
    assert executable == {"listed.jar", "program", "script"}
    assert run(folder / "program").stdout + run(folder / "script").stdout == "program\nscript\n"


def test_names_with_spaces_commas_and_other_scripts(project, environment):
    files = {"pkg/my notes, 1.txt": "a", "pkg/données/模型.bin": "b", "pkg/it's $x%{y}.py": "c"}
    wheel = project.define(wheel='deps = glob(["pkg/**"])', files=files).build()

    site_packages = environment.install(wheel).site_packages
    assert {name: (site_packages / name).read_text() for name in wheel.payload} == files


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("pkg/a.py", "two different sources"),
        ("pkg/A.py", "differs only by case"),
        ("pkg/a.py/b.py", "is a file from"),
    ],
    ids=["same", "case", "folder"],
)
def test_collision_names_both_targets(project, second, cause):
    targets = 'filegroup(name = "one", srcs = ["1.py"])\nfilegroup(name = "two", srcs = ["2.py"])'
    placement = f'files = {{":one": "pkg/a.py", ":two": "{second}"}}'
    log = project.define(targets, placement, {"1.py": "1", "2.py": "2"}).failure()

    (line,) = re.findall(f".*{cause}.*", log)
    assert ":one" in line
    assert ":two" in line


def test_max_size_names_the_largest_file(project):
    files = {"pkg/noise.bin": os.urandom(50_000)}
    project.define(wheel='deps = ["pkg/noise.bin"]', files=files, settings='max-size = "40 kB"')

    assert "allows 40,000. The largest files are pkg/noise.bin (50,000)" in project.failure()


def test_data_schemes(project, environment):
    targets = """
        cc_library(name = "value", srcs = ["//common:value.c"])
        cc_shared_library(name = "shared", deps = [":value"])
        cc_binary(name = "linked", srcs = ["main.c"], dynamic_deps = [":shared"])
        cc_binary(name = "alone", srcs = ["main.c"], deps = [":value"])
        filegroup(name = "headers", srcs = ["api/a.h"])
    """
    files = {
        "main.c": "int value(void); int main(int count, char** words) { return value() + count; }",
        "tool.py": b"#!/usr/bin/env python3\r\nimport sys; print(sys.prefix)\r\n",
        **empty("api/a.h", "page.1"),
    }
    places = {":linked": "scripts/", "tool.py": "scripts/tool", ":alone": "scripts/"}
    places |= {":headers": "headers/", "page.1": "data/share/man/man1/"}
    project.define(targets, f"data_files = {places | {':linked': 'data/libexec/'}}", files)
    assert "no search path can lead there" in project.failure()
    wheel = project.define(targets, f"data_files = {places}").build()
    environment.pip("install", "--no-index", wheel.path)

    assert [name for name in wheel.payload if ".data/" not in name] == [
        "pkg.libs/libshared.so",
        "pkg.scripts/linked",
    ]
    scripts = environment.folder / "bin"
    assert [run(scripts / name, "a", check=False).returncode for name in ("alone", "linked")] == [
        44,
        44,
    ]
    assert run(scripts / "tool").stdout.strip() == str(environment.folder)
    assert (environment.folder / "share/man/man1/page.1").is_file()
    assert list(environment.folder.glob("include/site/python3*/pkg/api/a.h"))
