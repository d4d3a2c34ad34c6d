exports_files(
    [
        "__init__.py",
        "frontend/standalone/cythonize.py",
        "frontend/standalone/emulation.py",
        "frontend/standalone/stubs.py",
        "frontend/standalone/wheel_test.py",
    ],
    visibility = ["//tools/pip_package/private:__pkg__"],
)

# This holds only what actions import, so that a change elsewhere leaves their results cached.
filegroup(
    name = "action_sources",
    srcs = glob([
        "native/**/*.py",
        "native/**/*.toml",
        "pipeline/*.py",
        "settings/*.py",
        "wheel/*.py",
    ]) + [
        "__init__.py",
        "atomic.py",
        "errors.py",
        "frontend/__init__.py",
        "frontend/console.py",
        "frontend/run_action.py",
        "markup.py",
        "symbols/__init__.py",
        "symbols/bundle_format.py",
        "target.py",
    ],
    visibility = ["//tools/pip_package/private:__pkg__"],
)
