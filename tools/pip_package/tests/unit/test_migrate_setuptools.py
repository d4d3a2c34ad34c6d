"""Tests migrating from setuptools, against the wheels that it builds before and after."""

import textwrap
import zipfile

import pytest
from packaging.metadata import parse_email
from packaging.requirements import Requirement

from bazelwheel.errors import BazelwheelError
from support.commands import require, run
from support.migrating import Migrated, setuptools_wheel
from support.workspace import write

PROJECTS = {
    "setup.py": {
        "setup.py": """
            import os, re
            from pathlib import Path
            from setuptools import find_packages, setup
            here = os.path.abspath(os.path.dirname(__file__))
            def read(*parts):
                with open(os.path.join(here, *parts), encoding="utf-8") as stream:
                    return stream.read()
            options = dict(name="Demo.App", author='Zoë "Z" Ünal', keywords="one, two")
            options["version"] = re.search(r'__version__ = "(.*)"', read("demo", "v.py")).group(1)
            if __name__ == "__main__":
                setup(
                    long_description=(Path(__file__).parent / "README.md").read_text(),
                    long_description_content_type="text/markdown",
                    author_email="Team <team@example.org>",
                    install_requires=[line for line in read("needs.txt").splitlines() if line],
                    extras_require={"Fast_IO:os_name=='nt'": "lz4", ":python_version<'3'": ["six"]},
                    entry_points={"console_scripts": ["demo=demo:main"], "a.b": "c = demo:d"},
                    packages=find_packages(exclude=["tests*"]),
                    package_data={"": ["*.json"], "demo": ["deep/**/*.txt"]},
                    exclude_package_data={"demo": ["secret.json"]},
                    **options,
                )
        """,
        "README.md": "# Demo\n",
        "needs.txt": "numpy>=1.2\n\nattrs\n",
        "MANIFEST.in": "include demo/notes.rst\n",
        "demo/v.py": '__version__ = "1.2"\n',
        **dict.fromkeys(["demo/__init__.py", "demo/sub/__init__.py", "tests/__init__.py"], ""),
        **dict.fromkeys(["demo/a.json", "demo/secret.json", "demo/deep/er/b c.txt"], ""),
        **dict.fromkeys(["demo/notes.rst", "demo/py.typed", "demo/no_package/x.py"], ""),
    },
    "setup.cfg": {
        "setup.cfg": """
            [metadata]
            name = demo
            version = attr: demo.__version__
            description = 100%% pure
            long_description = file: README.rst, NEWS.rst
            long_description_content_type = text/x-rst
            license = MIT
            classifiers =
                Programming Language :: Python :: 3
            project_urls =
                Bug Tracker = https://example.org/bugs?a=b
            [options]
            package_dir =
                =src
            packages = find:
            python_requires = >=3.9
            include_package_data = true
            install_requires =
                tomli; python_version < "3.11"
            [options.packages.find]
            where = src
            exclude = demo.tests
            [options.extras_require]
            docs = sphinx; furo
            [options.entry_points]
            gui_scripts =
                show = demo:show
        """,
        "README.rst": "Demo\n====\n",
        "NEWS.rst": "News\n====\n",
        "MANIFEST.in": "graft src/demo/data\nglobal-exclude *.bak\nprune src/demo/data/old\n",
        "src/demo/__init__.py": "import json\nfrom ._version import __version__\n",
        "src/demo/_version.py": '__version__ = "2.0rc1"\n',
        **dict.fromkeys(["src/demo/tests/__init__.py", "src/demo/data/old/c.csv"], ""),
        **dict.fromkeys(["src/demo/data/a.csv", "src/demo/data/a.bak"], ""),
    },
    "renamed folder": {
        "setup.py": """
            from setuptools import setup
            about = {}
            exec(open("lib/about.py").read(), about)
            setup(name="demo", version=about["VERSION"], packages=["demo", "demo.sub"],
                  package_dir={"demo": "lib"}, py_modules=["single"], long_description="Short.",
                  long_description_content_type="text/plain")
        """,
        "lib/about.py": "VERSION = '3'\n",
        **dict.fromkeys(["lib/__init__.py", "lib/sub/__init__.py", "single.py", "other.py"], ""),
    },
    "extension alone": {
        "setup.py": """
            from setuptools import Extension, setup
            setup(name="demo", version="1", ext_modules=[Extension("demo", ["demo.c"])])
        """,
        **dict.fromkeys(["demo.c", "one/__init__.py", "two/__init__.py"], ""),
    },
    "pyproject.toml": {
        "pyproject.toml": """
            [build-system]
            requires = ["setuptools"]
            build-backend = "setuptools.build_meta"
            [project]
            name = "demo"
            dynamic = ["version", "readme", "dependencies", "optional-dependencies"]
            [tool.setuptools.dynamic]
            version = { file = "VERSION" }
            readme = { file = "README.md", content-type = "text/markdown" }
            dependencies = { file = "needs.txt" }
            optional-dependencies.test = { file = "test.txt" }
        """,
        "VERSION": "4.0\n",
        "README.md": "# Demo\n",
        "needs.txt": "# A comment\nattrs\n",
        "test.txt": "pytest\n",
        **dict.fromkeys(["demo/__init__.py", "demo/space/a.py", "docs/conf.py", "noxfile.py"], ""),
    },
}


def comparable_metadata(metadata, entry_points):
    fields = dict(parse_email(metadata)[0])
    fields["requires_dist"] = set(map(Requirement, fields.get("requires_dist", ())))
    fields["description"] = fields.get("description", "").strip()
    fields["entry_points"] = sorted(filter(None, entry_points.decode().splitlines()))
    return {key: fields[key] for key in fields.keys() - {"dynamic", "metadata_version"}}


def files_and_metadata(wheel):
    with zipfile.ZipFile(wheel) as archive:
        info = {n.partition("/")[2]: archive.read(n) for n in archive.namelist() if "-info/" in n}
        files = {name for name in archive.namelist() if "-info/" not in name}
    return files, comparable_metadata(info["METADATA"], info.get("entry_points.txt", b""))


@pytest.mark.parametrize("name", PROJECTS)
def test_new_build_and_old_build_both_match_the_old_wheel(tmp_path, name):
    write(tmp_path / "project", PROJECTS[name])
    files, fields = files_and_metadata(setuptools_wheel(tmp_path / "project", tmp_path / "before"))
    migrated = Migrated(tmp_path / "project")

    info = migrated.dist_info()
    assert comparable_metadata(info["METADATA"], info.get("entry_points.txt", b"")) == fields
    assert migrated.library_files() == {file for file in files if not file.endswith(".so")}
    assert not migrated.left_out
    assert files_and_metadata(setuptools_wheel(tmp_path / "project", tmp_path / "after")) == (
        files,
        fields,
    )


def migrate_script(tmp_path, body, files=(), **options):
    """Migrates a project whose setup.py has `body` after the usual imports."""
    header = "import os, sys, platform\nfrom setuptools import *\n"
    body = textwrap.dedent(body)
    return Migrated(tmp_path, {"setup.py": header + body, **dict(files)}, **options)


def test_files_stay_the_source_of_what_they_held(tmp_path):
    migrated = Migrated(tmp_path, PROJECTS["setup.cfg"])

    assert migrated.settings["version"] == {"file": "src/demo/_version.py"}
    assert migrated.settings["dynamic"]["readme"]["file"] == ["README.rst", "NEWS.rst"]
    assert "build-system" not in migrated.document
    assert 'build-backend = "bazelwheel.backend"' in migrated.output


def test_setup_py_is_not_run(tmp_path):
    migrated = migrate_script(
        tmp_path,
        f"""
        import pathlib, shutil, subprocess
        os.chdir({str(tmp_path)!r})
        open("made", "w").write("x")
        pathlib.Path("made").write_text("x")
        os.makedirs("made")
        subprocess.run(["touch", "made"])
        exec("open('made', 'x')")
        eval("open('made', 'x')")
        shutil.rmtree("demo")
        setup(name="demo", version="1")
        """,
        {"demo/__init__.py": ""},
    )

    assert not (tmp_path / "made").exists()
    assert migrated.library_files() == {"demo/__init__.py"}


def test_requirements_of_other_machines_get_markers(tmp_path):
    migrated = migrate_script(
        tmp_path,
        """
        needs = ["attrs"]
        if sys.platform == "win32":
            needs.append("colorama")
        if platform.system() != "Windows" and sys.version_info < (3, 11):
            needs += ["uvloop; os_name == 'a' or os_name == 'b'"]
        setup(name="demo", version="1", install_requires=needs)
        """,
    )

    assert sorted(migrated.project["dependencies"]) == [
        "attrs",
        'colorama; sys_platform == "win32"',
        'uvloop; (os_name == "a" or os_name == "b") and sys_platform != "win32"'
        ' and python_version < "3.11"',
    ]


@pytest.mark.parametrize(
    "code",
    [
        "text = helper.describe()",
        "text = '\\ud800'",
        "text = os.environ.get('TEXT', 'unset')",
        "text = 'a'\nif helper.test():\n    text = 'b'",
        "text = 'a'\nif 'CI' in os.environ:\n    text = 'b'",
        "text = 'mac' if sys.platform == 'darwin' else 'other'",
        "parts = ['a']\nfor each in helper.items():\n    parts.append('b')\ntext = ''.join(parts)",
        "def f():\n    if helper.test():\n        return 'a'\n    return 'b'\ntext = f()",
        "for text in 'ab':\n    if helper.test(text):\n        break",
        "text = 'a'\nwhile text != 'aa':\n    text += 'a'",
        "text = 'a'\ndef f():\n    global text\n    text = 'b'\nf()",
        "parts = ['a']\nhelper.fill(parts)\ntext = ''.join(parts)",
        "table = {'k': 'a'}\ntable.update(helper.more())\ntext = table['k']",
        "text = 'a'\nfor _ in range(99):\n    text += text",
    ],
)
def test_computed_field_is_listed_and_not_guessed(tmp_path, code):
    migrated = migrate_script(tmp_path, f"import helper\n{code}\nsetup(name='a', description=text)")

    assert migrated.project["dynamic"] == ["description"]
    assert "`description`: it depends on" in migrated.left_out
    with pytest.raises(BazelwheelError, match="description is dynamic, and has no source"):
        migrated.dist_info()


def test_setuptools_keeps_a_field_that_was_not_carried_over(tmp_path):
    code = "import math\nsetup(name='a', version='1', description=str(math.isqrt(9)))"
    migrated = migrate_script(tmp_path / "project", code)

    assert "`str(math.isqrt(9))` at setup.py:4" in migrated.left_out
    assert (
        files_and_metadata(setuptools_wheel(tmp_path / "project", tmp_path / "out"))[1]["summary"]
        == "3"
    )


def test_field_that_breaks_the_standard_is_not_written(tmp_path):
    migrated = migrate_script(
        tmp_path, "setup(name='a', python_requires='3.8', author_email='me at a.b')"
    )

    assert migrated.project["dynamic"] == ["authors", "requires-python"]


def test_git_tags_take_the_place_of_setuptools_scm(tmp_path):
    write(tmp_path, {"demo/__init__.py": "", "demo/table.csv": "", "demo/_v.py": "# stale"})
    git = [require("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "demo/table.csv"], ["commit", "-ma"], ["tag", "rel-1.0"]):
        run(*git, *command, cwd=tmp_path)
    code = (
        "setup(name='demo', use_scm_version={'write_to': 'demo/_v.py'}, include_package_data=True)"
    )
    migrated = migrate_script(tmp_path, code)

    assert migrated.settings["version"] == {"tag": "rel-*"}
    assert migrated.rule["data"] == ["@bazelwheel//tools/pip_package/config:git_tags"]
    assert migrated.rule["files"] == {":version_py": "demo/_v.py"}
    library = migrated.targets()["demo"]
    assert (library["srcs"], library["data"]) == (["demo/__init__.py"], ["demo/table.csv"])


def test_cython_sources_and_what_they_include(tmp_path):
    migrated = migrate_script(
        tmp_path,
        """
        from Cython.Build import cythonize
        import numpy
        fast = Extension("demo.fast", ["demo/fast.c"], include_dirs=[numpy.get_include()])
        fast.libraries.append("yaml")
        modules = cythonize("demo/s*.pyx", compiler_directives={"boundscheck": False})
        setup(name="demo", packages=["demo"], ext_modules=[fast, *modules])
        """,
        {
            "demo/fast.pyx": 'include "part.pxi"\n',
            "demo/part.pxi": 'cdef extern from "api.h":\n    pass\n',
            "demo/slow.pyx": "# distutils: language = c++\nfrom demo.shared cimport f\n",
            **dict.fromkeys(["demo/__init__.py", "demo/api.h", "demo/shared.pxd"], ""),
        },
    )

    fast, slow = (migrated.targets()[f"demo/{name}"] for name in ("fast", "slow"))
    assert fast["srcs"] == ["demo/api.h", "demo/fast.pyx", "demo/part.pxi"]
    assert slow["srcs"] == ["demo/__init__.py", "demo/shared.pxd", "demo/slow.pyx"]
    assert (slow["module"], slow["cython_flags"]) == (
        "demo.slow",
        ["--cplus", "-Xboundscheck=False"],
    )
    assert "numpy.get_include()" in migrated.left_out
    assert "libyaml" in migrated.left_out


def test_targets_that_exist_are_used(tmp_path):
    migrated = migrate_script(
        tmp_path,
        """
        class BazelExtension(Extension):
            def __init__(self, name, target):
                super().__init__(name, [])
        setup(name="demo", package_dir={"": "py"}, packages=["demo"],
              ext_modules=[BazelExtension("demo._a", "//py/demo:_a"),
                           BazelExtension("demo._b", "//native:bindings")])
        """,
        {
            "MODULE.bazel": "",
            "native/BUILD": 'cc_binary(name = "bindings")\n',
            "py/demo/BUILD": """
                package(default_visibility = ["//visibility:public"])
                pybind_extension(name = "_a")
                py_library(name = "demo", srcs = ["__init__.py"], data = [":_a"])
            """,
            **dict.fromkeys(["py/demo/__init__.py", "py/demo/extra.py"], ""),
        },
    )

    assert migrated.rule["deps"] == ["//py/demo", "//py/demo:demo_files"]
    assert migrated.rule["files"] == {"//native:bindings": "demo/"}
    assert migrated.rule["strip_prefix"] == "py"
    assert migrated.targets("py/demo")["demo_files"]["srcs"] == ["extra.py"]
    assert "has to see //native:bindings." in migrated.left_out
    assert 'bazel_dep(name = "rules_python"' in (tmp_path / "MODULE.bazel").read_text()


def test_search_that_would_take_the_links_of_bazel_is_reported(tmp_path):
    code = "setup(name='demo', version='1', packages=find_namespace_packages())"
    write(tmp_path, {"outputs/stray.py": ""})
    migrated = migrate_script(tmp_path / "project", code, {"demo/a.py": ""})
    (tmp_path / "project" / "bazel-bin").symlink_to(tmp_path / "outputs")

    assert "bazel-*" in migrated.left_out
    assert (
        "bazel-bin/stray.py"
        in files_and_metadata(setuptools_wheel(migrated.folder, tmp_path / "out"))[0]
    )


def test_targets_that_a_new_build_file_would_cut_off_are_reported(tmp_path):
    files = {
        "WORKSPACE": "",
        "BUILD": 'py_library(name = "a", srcs = glob(["py/*.py"]))\nfilegroup(name = "b")\n',
        "py/setup.py": "setup(name='demo')",
    }

    assert Migrated(tmp_path, files, "py").left_out.count("has files in this folder") == 1


@pytest.mark.parametrize(
    "probe",
    [
        "os.path.exists({outside!r})",
        "os.path.isfile('../../absent')",
        "pathlib.Path({outside!r}).is_dir()",
        "os.listdir({outside!r})",
        "glob.glob({outside!r} + '/*')",
        "open({outside!r} + '/version').read()",
    ],
)
def test_what_lies_outside_the_workspace_is_unknown(tmp_path, probe):
    code = f"""
        import glob, pathlib
        needs = ["cu"] if {probe.format(outside=str(tmp_path / "cuda"))} else []
        setup(name="a", version="1", install_requires=needs, description=open("../ABOUT").read())
    """
    write(tmp_path, {"cuda/version": "12", "work/MODULE.bazel": "", "work/ABOUT": "Ours"})
    migrated = Migrated(tmp_path / "work", {"py/setup.py": code}, "py")

    assert "`dependencies`: it depends on" in migrated.left_out
    assert migrated.settings["dynamic"] == {"description": {"file": "ABOUT"}}


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    import tomllib\nexcept ImportError:\n    needs.append('tomli')",
        "try:\n    import tomllib\n    needs.append('b')\nexcept:\n    pass",
        "try:\n    import other\nexcept ImportError:\n"
        "    try:\n        import tomllib\n    except ImportError:\n        needs = []",
    ],
)
def test_field_that_an_optional_import_decides_is_listed(tmp_path, code):
    start = "needs = ['a']\ntry:\n    import numpy\nexcept ImportError:\n    sys.exit(1)"
    migrated = migrate_script(tmp_path, f"{start}\n{code}\nsetup(name='a', install_requires=needs)")

    assert migrated.project["dynamic"] == ["dependencies"]
    assert "`dependencies`: it depends on `import tomllib`" in migrated.left_out


def test_optional_import_leaves_alone_what_it_does_not_decide(tmp_path):
    migrated = migrate_script(
        tmp_path,
        """
        try:
            from setuptools import setup
            from about import TEXT
        except ImportError:
            from distutils.core import setup
            TEXT = "Unknown"
        try:
            import numpy
            modules = ["about", "fast"]
        except ImportError:
            modules = ["about"]
        setup(name="a", version="1", description=TEXT, py_modules=modules)
        """,
        {"about.py": "TEXT = 'Ours'", "fast.py": ""},
    )

    assert migrated.project["description"] == "Ours"
    assert migrated.library_files() == {"about.py", "fast.py"}
    assert "`py_modules` if `import numpy` at setup.py" in migrated.left_out


def test_rule_sets_are_loaded_under_their_repo_names(tmp_path):
    module = """
        bazel_dep(name = "rules_python", version = "1.7.0", repo_name = "my_py")
        bazel_dep(
            repo_name = "my_cc",
            name = "rules_cc",
        )
    """
    files = {"MODULE.bazel": module, "a.c": '#include "b.c"\n', "b.c": "", "demo/__init__.py": ""}
    code = """
        fast = Extension("demo.a", ["a.c"])
        setup(name="demo", packages=["demo"], ext_modules=[fast])
    """
    output = migrate_script(tmp_path, code, files).output

    assert 'load("@my_py//python:py_library.bzl"' in output
    assert 'load("@my_cc//cc:cc_library.bzl"' in output
