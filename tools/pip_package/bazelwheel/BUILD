exports_files(
    [
        "__init__.py",
        "actions/cythonize.py",
        "actions/stubs.py",
        "actions/wheel_test.py",
    ],
    visibility = ["//tools/pip_package/private:__pkg__"],
)

# Only what actions import, so that a change elsewhere in the package keeps their results cached.
filegroup(
    name = "action_sources",
    srcs = glob([
        "actions/*.py",
        "elf/*.py",
        "linking/*.py",
        "linking/*.toml",
        "sbom/*.py",
        "settings/*.py",
        "wheel/*.py",
    ]) + [
        "__init__.py",
        "atomic.py",
        "console.py",
        "errors.py",
        "symbols/__init__.py",
        "symbols/layout.py",
    ],
    visibility = ["//tools/pip_package/private:__pkg__"],
)
