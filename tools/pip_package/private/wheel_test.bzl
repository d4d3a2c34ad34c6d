"""The rule that runs tests against the installed wheel."""

load(":build_pip_package.bzl", "WheelInfo")
load(":paths.bzl", "shell_quote")
load(":target_python.bzl", "InterpreterInfo")
load(":tools.bzl", "write_json")

visibility("//tools/pip_package")

# The test inherits these variables, through which pip finds its index.
_PIP_ENVIRON = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "PIP_CERT",
    "PIP_CONFIG_FILE",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "PIP_NO_INDEX",
    "SSL_CERT_FILE",
    "http_proxy",
    "https_proxy",
    "no_proxy",
]

def _wheel_test_impl(ctx):
    info = ctx.attr.wheel[WheelInfo]
    wheels = [each.directory for each in info.bases + [info]]
    request = write_json(ctx, "request.json", {
        "requirements": ctx.attr.requirements,
        "requirements_files": [file.short_path for file in ctx.files.requirements_file],
        "sources": [file.short_path for file in ctx.files.srcs],
        "wheel_directories": [wheel.short_path for wheel in wheels],
    })
    interpreter = ctx.attr._interpreter[InterpreterInfo]
    named = {"@PYTHON@": interpreter.program, "@REQUEST@": request, "@RUNNER@": ctx.file._runner}
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = script,
        substitutions = {key: shell_quote(file.short_path) for key, file in named.items()},
        is_executable = True,
    )
    files = named.values() + wheels + ctx.files.srcs + ctx.files.data + ctx.files.requirements_file
    runfiles = ctx.runfiles(files, interpreter.files).merge_all(
        [target[DefaultInfo].default_runfiles for target in ctx.attr.data + ctx.attr.srcs],
    )
    environment = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()}
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(environment, [name for name in _PIP_ENVIRON if name not in environment]),
    ]

_wheel_test = rule(
    implementation = _wheel_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "requirements": attr.string_list(),
        "requirements_file": attr.label(allow_single_file = True),
        "srcs": attr.label_list(allow_files = True),
        "wheel": attr.label(providers = [WheelInfo], mandatory = True),
        "_interpreter": attr.label(default = "//tools/pip_package/python:interpreter"),
        "_launcher": attr.label(default = ":wheel_test.sh.tpl", allow_single_file = True),
        "_runner": attr.label(default = "//tools/pip_package/bazelwheel:frontend/standalone/wheel_test.py", allow_single_file = True),
    },
    test = True,
)

def wheel_test(name, wheel, srcs = [], requirements = [], tags = [], **kwargs):
    """Installs a wheel in a new environment of the target Python, and runs tests there.

    Args:
      name: The name of the test.
      wheel: A `build_pip_package` target.
      srcs: The test files. pytest runs them if it is among the requirements, and otherwise unittest
        does. If there are none, the tests that the wheel itself ships are run.
      requirements: A list of requirements, or the label of a requirements file.
      tags: The same as in any test.
      **kwargs: `data`, `env`, and the attributes of any test.
    """
    key = "requirements_file" if type(requirements) in ["Label", "string"] else "requirements"
    kwargs[key] = requirements

    # The wheel is installed on this machine, so Bazel skips the test in a cross build.
    runs_here = select({Label(":is_for_this_host"): [], "//conditions:default": [Label("@platforms//:incompatible")]})
    kwargs["target_compatible_with"] = runs_here + kwargs.get("target_compatible_with", [])

    # The test runs locally, because only this machine's pip settings are known to reach an index.
    _wheel_test(name = name, wheel = wheel, srcs = srcs, tags = tags + ["no-remote-exec", "requires-network"], **kwargs)
