"""pyproject.toml, through Bazel, into an installed distribution."""

import zipfile

from support.commands import run
from support.workspace import write

DYNAMIC = 'dynamic = ["version"]'


def test_standard_metadata(project, environment):
    table = """
        version = "2.0rc1"
        description = "Un résumé"
        license = "mit OR apache-2.0"
        license-files = ["LICENSE", "notices/*.txt"]
        requires-python = ">=3.9"
        optional-dependencies = { gpu = ["cupy>=12; sys_platform == 'linux'"] }
        scripts = { hello = "pkg:main" }
        entry-points = { "pkg.plugins" = { first = "pkg" } }
    """
    targets = 'genrule(name = "notice", outs = ["notices/zlib.txt"], cmd = "echo zlib > $@")'
    files = {"LICENSE": b"\xa9 1999\r\n", "pkg.py": "def main(): print('hello')"}
    project.define(targets, 'deps = ["pkg.py"]', files, ["LICENSE", ":notice"], project=table)
    wheel = project.build()

    headers = wheel.headers("METADATA")
    assert headers["License-Expression"] == "MIT OR Apache-2.0"
    assert headers.get_all("License-File") == ["LICENSE", "notices/zlib.txt"]
    assert headers["Requires-Dist"] == 'cupy>=12; sys_platform == "linux" and extra == "gpu"'
    assert wheel.read("pkg-2.0rc1.dist-info/licenses/LICENSE") == files["LICENSE"]
    assert wheel.dist_info("licenses/notices/zlib.txt") == "zlib\n"
    assert wheel.names[-1] == "pkg-2.0rc1.dist-info/RECORD"
    query = "import importlib.metadata as m; print(*m.entry_points(group='pkg.plugins').names)"
    assert environment.install(wheel).output(query) == "first"
    assert run(environment.folder / "bin/hello").stdout == "hello\n"
    assert "warning" not in wheel.log


def test_unusual_name_and_local_version(project, environment):
    files = {"foo.py": ""}
    project.define(
        "", 'deps = ["foo.py"]', files, name="Foo-Bar", project='version = "1.0.0+local"'
    )
    wheel = project.build()

    assert wheel.path.name == "foo_bar-1.0.0+local-py3-none-any.whl"
    assert "foo_bar-1.0.0+local.dist-info/METADATA" in wheel.names
    assert "not uploadable to PyPI: 1.0.0+local is a local version" in wheel.log
    query = "import importlib.metadata as m; print(m.metadata('foo.bar')['Name'])"
    assert environment.install(wheel).output(query) == "Foo-Bar"


def test_url_requirement_with_a_marker(project):
    requirement = 'other @ https://example.org/o.whl;v=1 ; python_version < "3.12"'
    table = f"version = '1'\ndependencies = ['{requirement}']"
    wheel = project.define(project=table).build()

    assert wheel.headers("METADATA")["Requires-Dist"] == requirement
    assert "not uploadable to PyPI: the requirement other is a direct URL" in wheel.log


def test_version_from_the_stamp_else_from_a_file(project):
    settings = 'version = { stamp = "STABLE_VERSION", file = "pkg/_version.py" }'
    files = {"pkg/_version.py": '__version__ = "1.2.dev0"\n'}
    project.define(files=files, data=files, project=DYNAMIC, settings=settings)

    assert project.build().path.name.startswith("pkg-1.2.dev0-")
    stamped = project.build("--", "--workspace_status_command=echo STABLE_VERSION v1.2.0")
    assert stamped.path.name.startswith("pkg-1.2.0-")


def test_file_missing_from_data(project):
    log = project.define(project='version = "1"\nlicense-files = ["LICENSE"]').failure()

    assert "LICENSE" in log
    assert "`data` attribute" in log


def test_new_version_and_python_edit_leave_the_library_alone(project):
    targets = 'cc_binary(name = "pkg/libv.so", srcs = ["//common:value.c"], linkshared = True)'
    deps = 'deps = [":pkg/libv.so", "pkg/a.py"]'
    project.define(targets, deps, {"pkg/a.py": ""}).build()
    project.define(targets, deps, project='version = "1.1"')
    write(project.folder, {"pkg/a.py": "x = 1"})
    log = project.build("--", "--subcommands").log

    ran = [line for line in log.splitlines() if line.startswith("SUBCOMMAND")]
    assert [line.split("'")[1].split(" for ")[0] for line in ran if "Compressing" in line] == [
        "Compressing a.py"
    ]


def test_source_date_epoch(project):
    wheel = project.define().build(env={"SOURCE_DATE_EPOCH": "1700000000"})

    with zipfile.ZipFile(wheel.path) as archive:
        assert {info.date_time for info in archive.infolist()} == {(2023, 11, 14, 22, 13, 20)}
