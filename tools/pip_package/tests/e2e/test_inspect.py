import json

import pytest
from playwright.sync_api import sync_playwright

from support.commands import bazelwheel, require
from support.forging import INFO, forge
from support.sample import define_sample
from support.workspace import Project

HOSTILE = "demo/<script>document.title='owned'</script><img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def wheel(workspace):
    return define_sample(Project(workspace / "inspected")).build().path


@pytest.fixture(scope="module")
def open_report(tmp_path_factory):
    """Fails the test if the page has an error, or loads anything."""
    troubles = []

    def open_(wheel):
        file = tmp_path_factory.mktemp("report") / "report.html"
        bazelwheel("inspect", wheel, "--html", file)
        page = browser.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda it: it.url == file.as_uri() or troubles.append(it.url))
        page.goto(file.as_uri())
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)
        yield open_
        browser.close()
    assert not troubles


def test_sizes_targets_and_libraries(wheel):
    found = json.loads(bazelwheel("inspect", "--json", wheel).stdout)
    targets = {file["path"]: file["target"] for file in found["files"]}
    text = bazelwheel("inspect", wheel).stdout

    assert targets["pkg.libs/libshared.so"] == "//inspected:shared"
    assert targets["pkg/weights.bin"] == "//inspected:wheel"
    assert found["libraries"]["pkg.libs/libshared.so"]["libc.so.6"] is None
    assert "3.2 MB  pkg/weights.bin\n" in text
    assert "-> pkg.libs/libshared.so\n" in text


def test_why_a_file_is_there(wheel):
    lines = bazelwheel("inspect", wheel, "--why", "libshared.so").stdout.splitlines()
    grafted = json.loads(bazelwheel("inspect", "--json", wheel).stdout)["dependency_paths"]
    typo = bazelwheel("inspect", wheel, "--why", "pkg/weight.bin", check=False)

    assert lines[1:3] == ["  //inspected:wheel", "  -> //inspected:pkg/ext"]
    assert lines[-2] == "  -> //inspected:shared"
    assert lines[-1].startswith("  needed by pkg/ext.")
    assert "@bzip2//:bzip2" in [target for path in grafted.values() for target in path]
    assert "Did you mean pkg/weights.bin?" in typo.stderr


def test_format_1_of_the_origins(tmp_path):
    stored = """{"format": 1, "rule": "//:w", "files": {"//:b": ["demo/__init__.py"]},
                 "dependents": {"//:a": "//:w", "//:b": "//:a"}, "outside_libraries": []}"""
    wheel = forge(tmp_path, {f"{INFO}/bazelwheel.json": stored})

    why = bazelwheel("inspect", wheel, "--why", "__init__.py").stdout
    assert why.split()[1:] == ["//:w", "->", "//:a", "->", "//:b"]


def test_the_treemap_is_to_scale_and_opens_folders(wheel, open_report):
    page = open_report(wheel)
    files = json.loads(bazelwheel("inspect", "--json", wheel).stdout)["files"]
    in_package = sum(file["compressed"] for file in files if file["path"].startswith("pkg/"))
    whole, tile = (page.locator(it).bounding_box() for it in ("#treemap", "[title^='pkg/  ']"))
    share = tile["width"] * tile["height"] / (whole["width"] * whole["height"])
    assert share == pytest.approx(in_package / sum(f["compressed"] for f in files), abs=0.01)

    page.locator("#rows").get_by_text("pkg.libs/").click()
    page.locator("[title^='libshared.so']").click()
    assert page.locator("#details ol li").all_inner_texts()[-1] == "//inspected:shared"
    page.select_option("#grouping", "target")
    assert page.locator("#rows button").first.inner_text() == "//inspected:wheel"


def test_names_stay_text(tmp_path, open_report):
    page = open_report(forge(tmp_path, {HOSTILE: "data" * 1000, "__proto__/x": ""}))
    page.locator("#rows").get_by_text("demo/", exact=True).click()

    assert page.title() == "demo-1.0-py3-none-any.whl"
    assert "<script>document.title='owned'</" in page.locator("#rows").inner_text()


def test_the_report_replaces_only_a_report(wheel, tmp_path):
    (notes := tmp_path / "notes.html").write_text("mine")
    for _ in range(2):
        bazelwheel("inspect", wheel, "--html", tmp_path / "report.html")

    assert bazelwheel("inspect", wheel, "--html", notes, check=False).returncode == 2
    assert notes.read_text() == "mine"
