filegroup(
    name = "headers",
    srcs = glob(["axletree/*.h"]),
    visibility = ["//tools/pip_package:__pkg__"],
)

cc_library(
    name = "c_api",
    hdrs = [":headers"],
    includes = ["."],
    visibility = ["//runtime:__subpackages__"],
)
