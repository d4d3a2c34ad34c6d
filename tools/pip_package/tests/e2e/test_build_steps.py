"""Cython, and other build steps that are written in Python."""

import zipfile

from support.workspace import write

CYTHON = """
    cc_library(name = "twice", hdrs = ["lib/twice.pxd", "lib/twice.h"], includes = ["lib"])
    py_extension(name = "src/pkg/fast", deps = [":twice"], cython_flags = ["--line-directives"],
                 srcs = ["src/pkg/fast.pyx", "src/pkg/part.pxi", "src/pkg/beside.h",
                         "src/pkg/sibling.pxd", "src/pkg/__init__.py"], {})
    py_library(name = "lib", srcs = ["src/pkg/__init__.py"], imports = ["src"],
               deps = [":src/pkg/fast"])
"""
FAST = """\
from twice cimport twice
from pkg.sibling cimport ONE
include "part.pxi"
cdef extern from "beside.h":
    int FORTY
def value():
    return FORTY + twice(ONE)
"""
FILES = {
    "lib/twice.pxd": 'cdef extern from "twice.h":\n    int twice(int)\n',
    "lib/twice.h": "static int twice(int x) { return 2 * x; }",
    "src/pkg/__init__.py": "",
    "src/pkg/beside.h": "#define FORTY 40",
    "src/pkg/sibling.pxd": "cdef enum:\n    ONE = 1\n",
    "src/pkg/part.pxi": "class Part:\n    pass\n",
    "src/pkg/fast.pyx": FAST,
}


def sources_in_bundle(wheel):
    with zipfile.ZipFile(wheel.symbols) as bundle:
        return {
            name.removeprefix("proc/self/cwd/"): bundle.read(name) for name in bundle.namelist()
        }


def test_cython(project, environment):
    project.define(CYTHON.format('module = "fast"'), 'deps = [":lib"]', FILES)
    assert 'ships as pkg.fast. Give it module = "pkg.fast"' in project.failure()
    project.define(
        CYTHON.format(""), 'deps = [":lib"]', {"src/pkg/fast.pyx": "# distutils: language = c++"}
    )
    assert 'cython_flags = ["--cplus"]' in project.failure()
    wheel = project.define(CYTHON.format(""), 'deps = [":lib"]', FILES).build()

    assert [name.partition(".")[0] for name in wheel.payload] == ["pkg/__init__", "pkg/fast"]
    code = "from pkg import fast; print(fast.value(), fast.Part.__module__)"
    assert environment.install(wheel).output(code) == "42 pkg.fast"
    assert FAST.encode() in sources_in_bundle(wheel).values()


GENERATING = """
    py_library(name = "helper", srcs = ["tools/helper.py"], imports = ["tools"])
    py_generate(name = "expand", script = "expand.py", deps = [":helper", "@pinned"],
                srcs = ["value template.in", "unnamed.txt"], outs = ["value.c"],
                args = ["$(locations value template.in)", "$(RULEDIR)/value.c"])
    py_generate(name = "print", module = "json.tool", srcs = ["a.json"], stdout = "pkg/a.json",
                args = ["--compact", "$(location a.json)"])
    py_extension(name = "pkg/ext", srcs = ["//common:module.c", "value.c"])
"""
EXPAND = """
    import importlib.util, pathlib, sys
    import helper, six
    assert not importlib.util.find_spec("undeclared") and not importlib.util.find_spec("pytest")
    text = pathlib.Path(sys.argv[1]).read_text().replace("MINOR", helper.minor(six.__version__))
    pathlib.Path(sys.argv[2]).write_text(f'#line 1 "{sys.argv[1]}"\\n{text}')
"""
SIX = {
    "1.16.0": "8abb2f1d86890a2dfb989f9a77cfcfd3e47c2a354b01111771326f8aa26e0254",
    "1.17.0": "4721f391ed90541fddacab5acf947aa0d3dc7d27b2e1e8eda2be8970586c3274",
}


def test_script_with_a_pinned_package(project, workspace, environment):
    files = {
        "expand.py": EXPAND,
        "undeclared.py": "",
        "unnamed.txt": "",
        "tools/helper.py": "def minor(version): return version.split('.')[1]",
        "value template.in": "int value(void) { return MINOR; }",
        "a.json": '{ "a" : 1 }',
    }
    project.define(GENERATING, 'deps = [":pkg/ext", ":print"]', files)
    for version, sha256 in SIX.items():
        write(
            workspace / "common",
            {"pinned.txt": f"\ufeffsix=={version} --hash=sha256:{sha256}\r\n".encode()},
        )
        wheel = project.build()
        assert (
            environment.install(wheel).output("import pkg.ext; print(pkg.ext.value())")
            == version[2:4]
        )
        environment.pip("uninstall", "--yes", "pkg")

    assert wheel.read("pkg/a.json") == b'{"a":1}\n'
    bundled = sources_in_bundle(wheel)
    assert (
        bundled[f"{project.folder.name}/value template.in"] == files["value template.in"].encode()
    )
    assert f"{project.folder.name}/unnamed.txt" not in bundled
