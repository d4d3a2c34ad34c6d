"""pyproject.toml, through Bazel, into an installed distribution."""

import json
import shutil
import tarfile
import zipfile

from support.commands import run
from support.wheels import Environment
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
    assert "not uploadable to PyPI: it has the local version 1.0.0+local" in wheel.log
    query = "import importlib.metadata as m; print(m.metadata('foo.bar')['Name'])"
    assert environment.install(wheel).output(query) == "Foo-Bar"


def test_url_requirement_with_a_marker(project):
    requirement = 'other @ https://example.org/o.whl;v=1 ; python_version < "3.12"'
    table = f"version = '1'\ndependencies = ['{requirement}']"
    wheel = project.define(project=table).build()

    assert wheel.headers("METADATA")["Requires-Dist"] == requirement
    assert "not uploadable to PyPI: it requires other from a URL" in wheel.log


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


def test_mistake_in_the_table_is_reported_alone(project):
    log = project.define(project='version = "1"\ndependencies = "numpy"').failure()

    assert log.startswith("error: ")
    assert '"project.dependencies"' in log
    assert len(log.splitlines()) == 2


VARIANTS = """
    config_setting(name = "cuda", define_values = {"cuda": "12"})
    genrule(name = "generate", outs = ["fields.json"],
            cmd = "cp $< $@", srcs = ["fields.in"])
"""
CHOSEN = """
    distribution = select({":cuda": "pkg-cuda12", "//conditions:default": ""}),
    requires = select({":cuda": ["pkg==1"], "//conditions:default": []}),
    extra_requires = select({":cuda": {"with-cuda": ["nvidia-cublas-cu12"]},
                             "//conditions:default": {}}),
"""


def test_dynamic_fields_and_variants(project):
    table = 'version = "1"\ndynamic = ["dependencies", "optional-dependencies", "urls"]'
    settings = (
        'dynamic = { dependencies = { file = "needs.txt" }, urls = { file = "fields.json" } }'
    )
    files = {
        "fields.in": '{"urls": {"Home": "https://example.org"}}',
        "needs.txt": b"\xef\xbb\xbf# A comment\r\nnumpy>=2  # and another\r\n",
        "COPYING": "terms",
    }
    project.define(
        VARIANTS, CHOSEN, files, ["needs.txt", ":generate"], project=table, settings=settings
    )
    plain, cuda = project.build(), project.build("--", "--define=cuda=12")

    assert plain.headers("METADATA").get_all("Requires-Dist") == ["numpy>=2"]
    assert plain.headers("METADATA")["Project-URL"] == "Home, https://example.org"
    assert (plain.headers("METADATA")["License-File"], plain.dist_info("licenses/COPYING")) == (
        "COPYING",
        "terms",
    )
    assert cuda.path.name.startswith("pkg_cuda12-1-")
    extra = 'nvidia-cublas-cu12; extra == "with-cuda"'
    assert cuda.headers("METADATA").get_all("Requires-Dist") == ["numpy>=2", "pkg==1", extra]


VERSIONED = """
    version_template(name = "fill", pyproject = "pyproject.toml", template = "value.c.in",
                     out = "value.c", data = ["@bazelwheel//tools/pip_package/config:git_tags"])
    py_extension(name = "ext", srcs = ["//common:module.c", "value.c"])
"""


def test_version_from_git_tags_reaches_c_and_survives_an_sdist(project, workspace, tmp_path):
    files = {
        "value.c.in": "int value(void) { return @VERSION_MAJOR@@VERSION_MINOR@@VERSION_PATCH@; }"
    }
    tags = ["@bazelwheel//tools/pip_package/config:git_tags"]
    project.define(
        VERSIONED,
        'deps = [":ext"]',
        files,
        tags,
        project=DYNAMIC,
        settings='version = { tag = "lib*" }',
    )
    assert "matches no git tag" in project.failure()
    git = ["git", "-C", workspace, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    commit = ["commit", "--allow-empty", "--no-gpg-sign", "--message=Change"]
    try:
        for words in (["init"], commit, ["tag", "lib1.2.3"], ["tag", "v9"]):
            run(*git, *words)
        assert project.build().path.name.startswith("pkg-1.2.3-")
        run(*git, *commit)
        sdist = project.hook("build_sdist")
        expected = f"1.2.4.dev1+g{run(*git, 'rev-parse', '--short=9', 'HEAD').stdout.strip()}"
    finally:
        shutil.rmtree(workspace / ".git")

    # The record that an sdist has at its top is all that stands for the history there.
    with tarfile.open(sdist) as archive:
        record = json.load(archive.extractfile(f"pkg-{expected}/bazelwheel-sdist.json"))
    write(project.folder, {"bazelwheel-sdist.json": json.dumps(record | {"project": "."})})
    wheel = project.build()
    assert wheel.path.name.startswith(f"pkg-{expected}-")
    environment = Environment(tmp_path / "environment").install(wheel)
    assert environment.output("import ext; print(ext.value())") == "124"
