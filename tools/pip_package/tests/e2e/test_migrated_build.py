"""A setup.py project follows `migrate` to the letter, and gets the wheel that setuptools made."""

import json
import sys

from support.commands import bazelwheel, run
from support.migrating import ORIGIN, follow, setuptools_wheel
from support.wheels import Wheel
from support.workspace import write

PROJECT = {
    "setup.py": r"""
        from setuptools import Extension, find_packages, setup

        core = Extension(
            "greet._core",
            ["native/core.c"],
            include_dirs=["native/include"],
            define_macros=[("GREETING", '"it\'s $5, \\"café\\""')],
            libraries=["m"],
        )
        with open("README.md") as readme:
            setup(
                name="greet",
                version="1.0",
                author_email="A Team <team@example.org>",
                long_description=readme.read(),
                long_description_content_type="text/markdown",
                extras_require={"test": ["pytest"]},
                entry_points={"console_scripts": ["greet = greet:main"]},
                package_dir={"": "src"},
                packages=find_packages("src"),
                package_data={"greet": ["words/*.txt"]},
                ext_modules=[core],
                scripts=["bin/hello"],
                headers=["native/include/object.h"],
                data_files=[("share/greet", ["README.md"])],
            )
    """,
    # Python has an object.h too, and this entry point lacks PyMODINIT_FUNC.
    "native/core.c": """
        #include <Python.h>
        #include <object.h>
        #include "table.c"
        PyObject *PyInit__core(void) {
          PyObject *module = PyModule_Create(&definition);
          PyModule_AddStringConstant(module, "text", GREETING MARK);
          return module;
        }
    """,
    "native/table.c": 'static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core"};\n',
    "native/include/object.h": '#define MARK "!"\n',
    "src/greet/__init__.py": "from greet._core import text\ndef main(): print(text)\n",
    "src/greet/words/two words.txt": "hello\n",
    "bin/hello": "#!/usr/bin/env python3\nprint('hello')\n",
    "README.md": "# Greet\n",
    "LICENSE": "Do as you like.\n",
}


def test_pasted_output_builds_the_same_wheel(project, tmp_path, environment):
    write(project.folder, PROJECT)
    old = setuptools_wheel(project.folder, tmp_path)
    output = bazelwheel("migrate", "--origin", ORIGIN.url, cwd=project.folder).stdout
    follow(output, project.folder)
    new = project.build()

    assert "Not carried over" not in output
    found = json.loads(bazelwheel("diff", "--json", old, new.path).stdout)
    assert sorted(new.payload) == sorted(Wheel(old).payload)
    changed = {file["path"] for file in found["files"] if file["old_size"] and file["new_size"]}
    assert changed - {"*.dist-info/METADATA", "*.dist-info/RECORD", "*.dist-info/WHEEL"} == {
        f"greet/_core.{sys.implementation.cache_tag}-x86_64-linux-gnu.so"
    }
    assert (found["metadata"], found["entry_points"]) == ({}, {})
    assert found["requirements"] == {"added": [], "removed": []}
    environment.install(new)
    assert run(environment.folder / "bin" / "greet").stdout == 'it\'s $5, "café"!\n'
