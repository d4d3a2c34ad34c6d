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
    interpreter, tested = ctx.attr._interpreter[InterpreterInfo], ctx.attr._tested_interpreter[InterpreterInfo]
    emulator, libraries = ctx.files._emulator, ctx.files._emulation_libraries
    request = write_json(ctx, "request.json", {
        "emulation": {
            "description": emulator[0].short_path,
            "libraries": [file.short_path for file in libraries],
            "python": tested.program.short_path,
        } if emulator else None,
        "requirements": ctx.attr.requirements,
        "requirements_files": [file.short_path for file in ctx.files.requirements_file],
        "sources": [file.short_path for file in ctx.files.srcs],
        "wheel_directories": [wheel.short_path for wheel in wheels],
    })
    named = {"@PYTHON@": interpreter.program, "@REQUEST@": request, "@RUNNER@": ctx.file._runner}
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = script,
        substitutions = {key: shell_quote(file.short_path) for key, file in named.items()},
        is_executable = True,
    )
    files = named.values() + wheels + emulator + libraries + ctx.files._emulation + ctx.files.srcs + ctx.files.data + ctx.files.requirements_file
    runfiles = ctx.runfiles(files, depset(transitive = [interpreter.files, tested.files])).merge_all(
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
        "_emulation": attr.label(default = "//tools/pip_package/bazelwheel:frontend/standalone/emulation.py", allow_single_file = True),
        "_emulation_libraries": attr.label(default = ":emulation_libraries"),
        "_emulator": attr.label(default = ":emulator"),
        "_interpreter": attr.label(default = ":test_runner_python"),
        "_launcher": attr.label(default = ":wheel_test.sh.tpl", allow_single_file = True),
        "_runner": attr.label(default = "//tools/pip_package/bazelwheel:frontend/standalone/wheel_test.py", allow_single_file = True),
        "_tested_interpreter": attr.label(default = ":python_under_test"),
    },
    # Bazel 9 would otherwise look for a machine of the target's own kind to run the test on.
    exec_groups = {"test": exec_group()},
    test = True,
)

def wheel_test(name, wheel, srcs = [], requirements = [], tags = [], **kwargs):
    """Installs a wheel in a new environment of the target Python, and runs tests there.

    A wheel for another platform runs under qemu, musl's loader or Wine. Bazel skips the test if the
    machine has no emulator for it.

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

    # The test runs locally, because only this machine's pip settings are known to reach an index.
    _wheel_test(name = name, wheel = wheel, srcs = srcs, tags = tags + ["no-remote-exec", "requires-network"], **kwargs)
