"""The files that the manual assumes its reader has, for tests that run the manual's blocks."""

from support.migrating import follow, setuptools_wheel
from support.repositories import Repository
from support.workspace import write

PYPROJECT = '[project]\nname = "demo"\nversion = "1.0"\n'
MODULE_SOURCE = """
    #include <Python.h>
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core"};
    PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
"""
_SETUPTOOLS_PROJECT = {
    "setup.py": """
        from setuptools import Extension, setup

        setup(
            name="demo",
            version="1.0",
            packages=["demo"],
            ext_modules=[Extension("demo._core", ["core.cc"])],
        )
    """,
    "core.cc": MODULE_SOURCE,
    "demo/__init__.py": "",
    "tests/test_import.py": "def test_import():\n    import demo._core\n",
}


def append(file, text):
    file.write_text(f"{file.read_text() if file.exists() else ''}\n{text}")


def start_migration(terminal, folder, index):
    """Publishes a setuptools project to the folder `index`, and follows step 1 of the guide."""
    write(folder, _SETUPTOOLS_PROJECT)
    setuptools_wheel(folder, index)
    # The name `demo` on PyPI is a stranger's, so pip must look only in the local folder.
    only_local = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(index)}
    step = "migrating.md#1-carry-the-metadata-over sh 1"
    follow(terminal.run(step, folder, **only_local).stdout, folder)


def sample_repository(terminal, folder, files):
    """Returns a git repository whose branch `main` has the sample project and these files."""
    terminal.type("bazelwheel init", folder)
    return Repository(folder, files)
