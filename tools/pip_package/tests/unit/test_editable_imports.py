"""Checks which modules and files Python and pytest find in an editable install.

Bazel does not run here: each test supplies the files that it would have built.
"""

import hashlib
import io
import sys
import sysconfig
import zipfile

import pytest
from installer.sources import WheelFile

from bazelwheel.bazel.project import Project
from bazelwheel.editable import site_folder, stub_wheel, tree
from bazelwheel.editable.site_folder import Layout
from bazelwheel.native.linux import preload
from bazelwheel.wheel import record
from bazelwheel.wheel.listing import ListedFile, Listing
from support.commands import PROVISIONER, compile_c, run, shared_library
from support.wheels import Environment, Wheel
from support.workspace import COMMON, write

WITH_FALLBACK = """
    try:
        from .ext import value
    except ImportError:
        value = lambda: "fallback"
"""
TEST = """
    import os, pkg

    def test_built(answer, pytestconfig):
        # In importlib mode, pytest loads __init__.py by its path and asks no finder.
        if pytestconfig.getoption("importmode") != "importlib":
            assert "ext.abi3.so" in os.listdir(pkg.__path__[0])
        assert "@pytest_ar" in globals(), "pytest has not rewritten the assertions"
        assert pkg.value() == answer
"""
CONFTEST = """
    import pytest

    def pytest_addoption(parser):
        parser.addoption("--given-once")

    @pytest.fixture
    def answer():
        return 42
"""
PACKAGE = {"pkg/__init__.py": WITH_FALLBACK}
TESTS_IN_PACKAGE = {
    "pkg/conftest.py": CONFTEST,
    "pkg/tests/__init__.py": "",
    "pkg/tests/test_it.py": TEST,
}
TESTS_BESIDE_PACKAGE = {"test/conftest.py": CONFTEST, "test/test_it.py": TEST}
# -P leaves the current folder off the path, as the `pytest` script does.
PYTEST, PYTHON_M_PYTEST = ["-P", "-m", "pytest"], ["-m", "pytest"]


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    source = (COMMON / "module.c").read_text() + "int value(void) { return 42; }"
    flags = ["-shared", "-DPy_LIMITED_API=0x030A0000", f"-I{sysconfig.get_path('include')}"]
    return compile_c(tmp_path_factory.mktemp("ext") / "ext.so", source, *flags).read_bytes()


class Checkout:
    """A project's source folder, and an environment that has pytest, in which to install it."""

    def __init__(self, folder):
        self.folder, self.environment = folder / "project", Environment(folder / "environment")
        self.folder.mkdir()
        (self.environment.site_packages / "tools.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, shipped, built, root="", name="pkg"):
        """Makes an editable install, and returns its site folder.

        `shipped` holds the sources that go into the wheel, which are written below `root`. `built`
        holds the files that Bazel would have made.
        """
        write(self.folder / root, shipped)
        contents = {path: (self.folder / root / path).read_bytes() for path in shipped} | built
        files = [
            ListedFile(
                path,
                record.encoded(hashlib.sha256(data).digest()),
                executable=data.startswith(b"#!"),
                copy_of=root + path if path in shipped else None,
            )
            for path, data in contents.items()
        ]
        archive = zipfile.ZipFile(io.BytesIO(), "w")
        metadata = {
            "METADATA": f"Metadata-Version: 2.2\nName: {name}\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
            "RECORD": "",
        }
        described = {f"{name}-1.0.dist-info/{path}": text for path, text in metadata.items()}
        for path, data in (contents | described).items():
            archive.writestr(path, data)

        listing, home = Listing(files, [], []), self.folder.with_name(f"home-{name}")
        layout = Layout.of(Project(self.folder, self.folder, None, "", [], PROVISIONER), listing)
        home.mkdir()
        site_folder.lay_out(layout, archive, home)
        real = tree.BuiltWheel(f"{name}-1.0-py3-none-any.whl", archive, listing, layout)
        wheel = stub_wheel.write(real, home, {}, rebuilds=False, output=home)
        with WheelFile.open(wheel) as source:
            source.validate_record()
        self.environment.install(Wheel(wheel))
        return home / "site"

    def python(self, *arguments, env=None, **options):
        """Runs the environment's Python in the project's folder."""
        settings = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": "", **(env or {})}
        return run(self.environment.python, *arguments, cwd=self.folder, env=settings, **options)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_python_in_the_projects_folder_imports_the_built_extension(checkout, extension):
    show = "import pkg; print(pkg.value())"
    checkout.install(PACKAGE | {"pkg/__main__.py": show}, {"pkg/ext.abi3.so": extension})
    # An earlier build system may have left an extension among the sources.
    write(checkout.folder, {"script.py": show, "pkg/ext.abi3.so": "stale"})

    for arguments in (["-c", show], ["script.py"], ["-m", "pkg"]):
        assert checkout.python(*arguments).stdout == "42\n"


def test_an_extension_wins_over_a_source_of_its_name(checkout, extension):
    checkout.install({}, {"ext.abi3.so": extension})
    write(checkout.folder, {"ext.py": "value = lambda: 'fallback'"})

    assert checkout.python("-c", "import ext; print(ext.value())").stdout == "42\n"


def test_another_copy_that_comes_first_on_the_path_still_wins(checkout, extension, tmp_path):
    checkout.install(PACKAGE, {"pkg/ext.abi3.so": extension})
    write(tmp_path / "other", PACKAGE)
    code = "import sys; sys.path.insert(0, '../other'); import pkg; print(pkg.value())"

    assert checkout.python("-c", code).stdout == "fallback\n"


@pytest.mark.parametrize(
    ("root", "shipped", "unshipped", "commands"),
    [
        pytest.param(
            "",
            TESTS_IN_PACKAGE,
            {},
            [
                [*PYTHON_M_PYTEST],
                [*PYTEST, "pkg"],
                [*PYTEST, "--pyargs", "pkg"],
                [*PYTHON_M_PYTEST, "--pyargs", "pkg.tests"],
                [*PYTEST, "--import-mode=importlib", "pkg"],
            ],
            id="inside",
        ),
        pytest.param(
            "",
            {},
            TESTS_IN_PACKAGE,
            [[*PYTEST, "pkg"], [*PYTHON_M_PYTEST, "--pyargs", "pkg"]],
            id="inside and not shipped",
        ),
        pytest.param(
            "src/",
            {},
            {
                "conftest.py": "import pkg",
                **{f"src/{at}": text for at, text in TESTS_IN_PACKAGE.items()},
            },
            [[*PYTEST]],
            id="in src, and imported before pytest extends the path",
        ),
        pytest.param(
            "", {}, TESTS_BESIDE_PACKAGE, [[*PYTHON_M_PYTEST], [*PYTEST, "test"]], id="beside"
        ),
    ],
)
def test_pytest_tests_the_built_extension(checkout, extension, root, shipped, unshipped, commands):
    checkout.install(PACKAGE | shipped, {"pkg/ext.abi3.so": extension}, root)
    write(checkout.folder, unshipped)

    for command in commands:
        assert "1 passed" in checkout.python(*command).stdout


def test_a_module_that_is_not_shipped_is_found_only_from_the_projects_folder(checkout):
    checkout.install(PACKAGE, {})
    write(checkout.folder, {"pkg/forgotten.py": ""})

    checkout.python("-c", "import pkg.forgotten")
    failure = checkout.python("-P", "-c", "import pkg.forgotten", check=False).stderr
    assert "No module named 'pkg.forgotten'" in failure


def test_built_files_are_found_in_every_usual_way(checkout):
    resolving = """
        from pathlib import Path
        def read():
            return (Path(__file__).resolve().parent / "made.txt").read_text()
    """
    shipped = {"pkg/__init__.py": "", "pkg/resolving.py": resolving}
    checkout.install(shipped, {"pkg/made.txt": b"made", "pkg/generated.py": b""})
    write(checkout.folder, {"pkg/resolving.py": f"{resolving}    EDITED = True"})
    code = """if True:
        import importlib.metadata, importlib.resources, pathlib, pkgutil, pkg.resolving
        print((pathlib.Path(pkg.__file__).parent / "made.txt").read_text())
        print((importlib.resources.files(pkg) / "made.txt").read_text())
        print(pkgutil.get_data("pkg", "made.txt").decode())
        print(pkg.resolving.read(), pkg.resolving.EDITED, pkg.resolving.read.__code__.co_filename)
        print(*(module.name for module in pkgutil.iter_modules(pkg.__path__)))
        print(*importlib.metadata.packages_distributions()["pkg"])
    """
    source = checkout.folder / "pkg/resolving.py"
    expected = ["made"] * 3 + [f"made True {source}", "generated resolving", "pkg"]

    assert checkout.python("-c", code).stdout.splitlines() == expected
    assert checkout.python("-P", "-c", code).stdout.splitlines() == expected


def test_pth_files_add_folders_and_run_code(checkout, extension):
    shipped = {"A.pth": "# A comment\r\nvendor\r\nimport starter\r\n", "starter.py": "print('ran')"}
    checkout.install(shipped, {"vendor/ext.abi3.so": extension})

    assert checkout.python("-I", "-c", "import ext; print(ext.value())").stdout == "ran\n42\n"


def test_a_sanitizers_library_is_preloaded(checkout, tmp_path):
    library = "pkg.libs/libsanitizer.so"
    built = {path: text.encode() for path, text in preload.files("pkg", library).items()}
    built[library] = shared_library(tmp_path / "libsanitizer.so", "int unused;").read_bytes()
    site = checkout.install({}, built)

    maps = checkout.python("-c", "print(open('/proc/self/maps').read())").stdout
    assert str(site / library) in maps


def test_starting_python_never_builds_but_warns_of_a_stale_extension(checkout, extension):
    checkout.install(PACKAGE | {"pkg.pth": "import pkg"}, {"pkg/ext.abi3.so": extension})
    result = checkout.python("-I", "-c", "print('started')", env={"BAZELWHEEL_REBUILD": "1"})

    assert result.stdout == "started\n"
    assert result.stderr.startswith("warning: pkg.ext may be out of date")
    assert "could not be rebuilt" not in result.stderr


def test_starting_python_loads_only_the_hook(checkout):
    code = "import sys; print(*sys.modules)"
    before = set(checkout.python("-c", code).stdout.split())
    checkout.install(PACKAGE, {})
    added = set(checkout.python("-c", code).stdout.split()) - before

    assert added - set(sys.builtin_module_names) == {"_pkg_editable"}


def test_a_namespace_is_shared_with_other_distributions(checkout, extension):
    for name in ("first", "second"):
        built = {f"ns/{name}/ext.abi3.so": extension}
        checkout.install({f"ns/{name}/__init__.py": WITH_FALLBACK}, built, name=name)
    write(checkout.environment.site_packages, {"ns/ordinary.py": "value = 1"})
    code = "from ns import first, second, ordinary; print(first.value(), second.value())"

    assert checkout.python("-c", code).stdout == "42 42\n"
    assert checkout.python("-P", "-c", code).stdout == "42 42\n"
    # Any rebuild fails here, which must not keep the other distribution from being imported.
    rebuilding = {"env": {"BAZELWHEEL_REBUILD": "1"}, "check": False}
    assert not checkout.python("-c", "import ns.ordinary", **rebuilding).returncode
    failure = checkout.python("-c", "import ns.first", **rebuilding).stderr
    assert "first could not be rebuilt" in failure
    failure = checkout.python("-c", "import ns.second", **rebuilding).stderr
    assert "second could not be rebuilt" in failure


def test_the_installer_places_scripts_headers_and_data(checkout):
    built = {
        "pkg-1.0.data/scripts/tool": b"#!python\nimport pkg; print(pkg.value())",
        "pkg-1.0.data/headers/pkg.h": b"header",
        "pkg-1.0.data/data/libexec/helper": b"#!/bin/sh\necho helper",
    }
    site = checkout.install(PACKAGE | {"pkg-1.0.data/data/share/pkg.txt": "shared"}, built)
    prefix = checkout.environment.folder

    assert run(prefix / "bin/tool").stdout == "fallback\n"
    assert run(prefix / "libexec/helper").stdout == "helper\n"
    assert (prefix / "share/pkg.txt").read_text() == "shared"
    assert [file.read_text() for file in prefix.glob("include/**/pkg.h")] == ["header"]
    assert [entry.name for entry in site.iterdir()] == ["pkg"]
