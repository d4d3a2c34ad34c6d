load("//tools/pip_package/private:choice_flag.bzl", "choice_flag", "text_flag")
load("//tools/pip_package/private:target_python.bzl", "python_flag", "registered_python", "target_python")
load("//tools/pip_package/private:versions.bzl", "GLIBC_VERSIONS", "PYTHON_VERSIONS")

package(default_visibility = ["//visibility:public"])

choice_flag(
    name = "glibc",
    choices = GLIBC_VERSIONS,
    default = "2.28",
)

text_flag(
    name = "macos",
    build_setting_default = "11.0",
)

_IS_FREE_THREADED = select({
    "is_free_threaded": True,
    "//conditions:default": False,
})

python_flag(
    name = "python",
    build_setting_default = "",
    is_free_threaded = _IS_FREE_THREADED,
)

[
    config_setting(
        name = "python_" + version,
        flag_values = {"target_python": version},
    )
    for version in PYTHON_VERSIONS
]

# For a version from git tags, list this in `data` of build_pip_package.
alias(
    name = "git_tags",
    actual = "@bazelwheel_git//:tags",
)

# The rest is for bazelwheel itself.

registered_python(
    name = "registered_python",
    is_free_threaded = _IS_FREE_THREADED,
    visibility = ["//tools/pip_package:__subpackages__"],
)

target_python(
    name = "target_python",
    registered = "registered_python",
    requested = "python",
)

config_setting(
    name = "is_free_threaded",
    flag_values = {"py_freethreaded": "yes"},
    visibility = ["//visibility:private"],
)

# The command line sets rules_python's flags through these aliases, because it cannot know under
# which name the workspace has rules_python.
[
    alias(
        name = name,
        actual = "@bazelwheel_rule_sets//:" + name,
    )
    for name in [
        "py_freethreaded",
        "python_version",
    ]
]
