import json

import pytest

from support.commands import bazelwheel, run

TARGETS = """
    cc_library(name = "chosen", srcs = ["chosen.cc"], deps = [":chosen+2", "@outside//debugged"])
    cc_library(name = "chosen+2", srcs = ["kernel.c"], alwayslink = True)
    py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":chosen"])
"""
FILES = {
    "chosen.cc": """\
        #include <vector>
        extern "C" int value() {
          std::vector<int> numbers{3, 4};
          int product = numbers[0] * numbers[1];
          return product;
        }
    """,
    "kernel.c": "int kernel(void) { return 1; }",
    "../outside/debugged/BUILD": """
        cc_library(name = "debugged", srcs = ["far.c"], alwayslink = True,
                   visibility = ["//visibility:public"])
    """,
    "../outside/debugged/far.c": "int far(void) { return 1; }",
}


def build(project, settings):
    return project.define(TARGETS, 'deps = [":ext"]', FILES, settings=settings).build(
        "--config=dbg"
    )


def debugged_sources(wheel):
    units = wheel.elf(wheel.binaries()[0]).get_dwarf_info().iter_CUs()
    names = (unit.get_top_DIE().attributes["DW_AT_name"].value.decode() for unit in units)
    return {name.rpartition("/")[2] for name in names} & {
        "chosen.cc",
        "kernel.c",
        "far.c",
        "module.c",
    }


def test_label_patterns_choose_the_code(project):
    own = f"//{project.folder.name}"
    included = build(project, f'debug-info = ["{own}/...", "-{own}:chosen+2"]')
    assert debugged_sources(included) == {"chosen.cc"}

    excluded = build(project, f'debug-info = ["-@outside//...", "-{own}:ext"]')
    assert debugged_sources(excluded) == {"chosen.cc", "kernel.c"}

    for pattern in ("//common:absent", "//absent/...", f"{own}:wheel"):
        project.define(TARGETS, files=FILES, settings=f'debug-info = ["{pattern}"]')
        assert f"{pattern} matches no target" in project.failure("--config=dbg")


@pytest.mark.parametrize("setting", ["split-dwarf", "compress-debug"])
def test_gdb_reads_variables_from_smaller_binaries(project, environment, setting):
    wheel = build(project, f'{setting} = true\ndebug-info = ["-@outside//..."]')
    environment.install(wheel)
    commands = ["--ex=break chosen.cc:5", "--ex=run", "--ex=print product"]
    program = [environment.python, "-c", "import ext; ext.value()"]
    options = ["--symbols", wheel.symbols, "--batch", *commands]
    output = bazelwheel("debug", *options, "--", *program, cwd=environment.folder).stdout

    assert "return product;\n$1 = 12" in output
    assert b"\0product\0" not in wheel.read(wheel.binaries()[0])


@pytest.mark.release
def test_a_section_near_the_limit_names_its_contributors(project):
    filler = '.section .debug_ranges\n.skip {}\n.section .note.GNU-stack,"",@progbits\n'
    project.define(
        """
        [cc_library(name = n, srcs = [n + ".S"], alwayslink = True) for n in ["big", "less"]]
        cc_binary(name = "libx.so", deps = [":less", ":big"], linkshared = True)
        """,
        'deps = [":libx.so"]',
        {"big.S": filler.format(2000 << 20), "less.S": filler.format(1200 << 20)},
        settings="compress-debug = true",
    )
    log = bazelwheel("build", project.folder, "--config=dbg").stderr

    assert "is at 78% of the 4 GiB" in log
    assert f":big (2,000 MiB), //{project.folder.name}:less (1,200 MiB)" in log


def test_each_compile_command_works_from_the_workspace(project):
    project.define(TARGETS, 'deps = [":ext"]', FILES)
    with open(bazelwheel("compile-commands", project.folder).stdout.strip()) as file:
        database = json.load(file)

    assert len(database) == 4
    for entry in database:
        run(*entry["arguments"], "-fsyntax-only", cwd=entry["directory"])
