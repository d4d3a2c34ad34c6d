exports_files(
    ["axletree/_version.py"],
    visibility = [
        "//runtime/plugins:__subpackages__",
        "//tools/pip_package:__pkg__",
    ],
)

py_library(
    name = "axletree",
    srcs = glob(["axletree/**/*.py"]),
    data = [
        "axletree/_core.pyi",
        "axletree/py.typed",
    ],
    imports = ["."],
    visibility = ["//tools/pip_package:__pkg__"],
)
