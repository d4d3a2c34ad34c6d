"""Declares actions that run the steps of bazelwheel.pipeline on the packaging toolchain."""

load(":action_toolchains.bzl", "PACKAGING_TOOLCHAIN")

visibility("private")

TOOL_ATTRS = {
    "_package": attr.label(default = "//tools/pip_package/bazelwheel:__init__.py", allow_single_file = True),
    "_sources": attr.label(default = "//tools/pip_package/bazelwheel:action_sources"),
}

# Where there are no workers, as on a remote machine, Bazel runs the same command for each action.
_WORKER = {
    "requires-worker-protocol": "json",
    "supports-workers": "1",
    "worker-key-mnemonic": "Wheel",
}

def scratch_file(ctx, name):
    """Declares a file that passes from one of the rule's actions to another."""
    return ctx.actions.declare_file("{}.parts/{}".format(ctx.label.name, name))

def write_json(ctx, name, value):
    """Writes `value` to a scratch file as JSON.

    Args:
      ctx: The rule's context.
      name: The file's name.
      value: Anything that `json.encode` takes.

    Returns:
      The file.
    """
    file = scratch_file(ctx, name)
    ctx.actions.write(file, json.encode(value))
    return file

def run(ctx, step, arguments, inputs, outputs, progress):
    """Declares an action that runs one step of the pipeline.

    Args:
      ctx: The context of a rule that has TOOL_ATTRS and PACKAGING_TOOLCHAIN.
      step: The step's name, as listed in bazelwheel/pipeline/__init__.py.
      arguments: The step's keyword arguments. They go in a file, so their length has no limit.
      inputs: A list of files. Further tools go here too, so that one worker serves all actions.
      outputs: A list of files.
      progress: What Bazel shows while the action runs.
    """
    request = ctx.actions.args()
    request.add(json.encode([step, arguments]))
    request.set_param_file_format("multiline")
    request.use_param_file("@%s", use_always = True)
    tools = ctx.toolchains[PACKAGING_TOOLCHAIN]
    ctx.actions.run(
        executable = tools.python,
        arguments = ["-S", "-B", "-P", "-Xutf8", "-m", "bazelwheel.frontend.run_action", request],
        env = {
            "PATH": tools.python.dirname,
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": "{}:{}".format(tools.packages, ctx.file._package.dirname.rpartition("/")[0]),
        },
        inputs = inputs,
        outputs = outputs,
        tools = [tools.files, ctx.attr._sources.files],
        execution_requirements = _WORKER,
        mnemonic = "Wheel" + step.title().replace("_", ""),
        progress_message = progress + " for %{label}",
        toolchain = PACKAGING_TOOLCHAIN,
    )
