"""The SBOM, and the licence files of third-party code."""

import json
import posixpath

from support.commands import shared_library
from support.workspace import Project, write

# Rules with the attributes of those of rules_license.
LICENSE_RULES = """
    def _declaration(**attrs):
        names = {"package_name": attr.string(), "package_version": attr.string()}
        return rule(lambda ctx: [], attrs = names | attrs)
    license = _declaration(license_text = attr.label(allow_single_file = True),
                           license_kinds = attr.label_list())
    package_info = _declaration(purl = attr.string())
"""
TARGETS = """
    load(":rules.bzl", "license", "package_info")
    license(name = "terms", license_text = "COPYING", license_kinds = ["//{0}/spdx:MIT"])
    package_info(name = "info", package_name = "tiny", package_version = "3.1",
                 purl = "pkg:generic/tiny@3.1")
    cc_library(name = "vendored", srcs = ["tiny.c"], applicable_licenses = [":terms", ":info"])
    cc_library(name = "own", srcs = ["own.c"], deps = [":vendored", "@outside//sbom:header"])
    cc_library(name = "unused", srcs = ["tiny.c"])
    cc_import(name = "blob", shared_library = "libblob.so")
    py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":own", ":blob", "@bzip2"])
"""
FILES = {
    "rules.bzl": LICENSE_RULES,
    "spdx/BUILD": 'filegroup(name = "MIT", visibility = ["//visibility:public"])',
    "COPYING": "tiny's terms",
    "BLOB.txt": "blob's terms",
    "tiny.c": "int tiny(void) { return 1; }",
    "own.c": """
        const char* BZ2_bzlibVersion(void);
        int tiny(void), blob(void);
        int value(void) { return tiny() + blob() + *BZ2_bzlibVersion(); }
    """,
}
OUTSIDE = {
    "BUILD": """
        exports_files(["LICENSE"])
        cc_library(name = "header", hdrs = ["header.h"], visibility = ["//visibility:public"])
    """,
    "header.h": "",
    "LICENSE": "outside's terms",
}


def define(project, workspace, licenses):
    write(workspace / "outside" / "sbom", OUTSIDE)
    shared_library(project.folder / "libblob.so", "int blob(void) { return 1; }")
    wheel = f'deps = [":ext"], graft = ["@bzip2", ":blob"], third_party_licenses = {licenses}'
    return project.define(TARGETS.format(project.folder.name), wheel, FILES)


def license_texts(wheel, component):
    urls = [each["url"] for each in component.get("externalReferences", ())]
    return [wheel.dist_info(posixpath.normpath(f"sboms/{url}")) for url in urls]


def test_static_header_only_and_grafted_libraries(project, workspace):
    here = f"//{project.folder.name}"
    licenses = {"@outside//sbom:LICENSE": "@outside", "BLOB.txt": f"{here}:libblob.so"}
    wheel = define(project, workspace, licenses).build()
    document = json.loads(wheel.dist_info("sboms/bazelwheel.cdx.json"))
    found = {component["name"]: component for component in document["components"]}
    places = {
        name: [each["location"] for each in component["evidence"]["occurrences"]]
        for name, component in found.items()
    }
    extension, blob, bzip2 = wheel.payload

    assert document["metadata"]["component"]["purl"] == "pkg:pypi/pkg@1.0"
    assert places == {
        f"{here}:libblob.so": [blob],
        f"{here}:own": [extension],
        "bzip2": [bzip2],
        "gcc-runtime": [extension],
        "outside": [extension],
        "tiny": [extension],
    }
    assert (found["tiny"]["version"], found["tiny"]["licenses"]) == ("3.1", [{"expression": "MIT"}])
    assert found["bzip2"]["purl"].startswith("pkg:conda/bzip2@1.0.8?")
    assert "Julian R Seward" in license_texts(wheel, found["bzip2"])[0]
    assert license_texts(wheel, found["tiny"]) == ["tiny's terms"]
    assert license_texts(wheel, found["outside"]) == ["outside's terms"]
    assert license_texts(wheel, found[f"{here}:libblob.so"]) == ["blob's terms"]
    assert "warning" not in wheel.log


def test_a_missing_licence_warns_and_a_mistyped_library_fails(project, workspace):
    assert '"@outside"?' in define(project, workspace, {"BLOB.txt": "@outsde"}).failure()
    assert "holds code of outside, and no licence" in define(project, workspace, {}).build().log


def test_licence_files_keep_their_paths_and_can_be_chosen(project):
    files = {"a/LICENSE": "first", "b/c/LICENSE": "second"}
    targets = """py_extension(name = "ext", srcs = ["//common:module.c", "//common:value.c"],
                              deps = ["@chosen"])"""
    given = dict.fromkeys(files, "@chosen")
    wheel = project.define(
        targets, f'deps = [":ext"], third_party_licenses = {given}', files
    ).build()

    kept = [
        name.partition("/third_party/pybind11/")[2] for name in wheel.names if "/pybind11/" in name
    ]
    own = [f"{project.folder.name}/{name}" for name in files]
    assert kept == ["pybind11/include/pybind11/conduit/README.txt", *own]
    assert '"expression": "MIT"' in wheel.dist_info("sboms/bazelwheel.cdx.json")


def test_declarations_of_rules_license_on_bazel_8(bazel_8):
    """There an aspect sees only their providers."""
    rules = """
        load("@rules_license//rules:providers.bzl", "LicenseInfo")
        def _license(ctx):
            return [LicenseInfo(package_name = "tiny", package_version = "3.1",
                                license_text = ctx.file.text, license_kinds = [])]
        license = rule(_license, attrs = {"text": attr.label(allow_single_file = True)})
    """
    targets = """
        load("@rules_cc//cc:defs.bzl", "cc_library")
        load(":rules.bzl", "license")
        license(name = "terms", text = "TERMS")
        cc_library(name = "tiny", srcs = ["//common:value.c"], applicable_licenses = [":terms"])
        py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":tiny"])
    """
    files = {"rules.bzl": rules, "TERMS": "tiny's terms"}
    wheel = Project(bazel_8 / "licensed").define(targets, 'deps = [":ext"]', files).build()

    assert wheel.dist_info("licenses/third_party/tiny/TERMS") == "tiny's terms"
