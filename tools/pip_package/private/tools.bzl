"""Runs the modules of bazelwheel.actions on the locked interpreter."""

visibility("private")

TOOL_ATTRS = {
    "_package": attr.label(default = "//tools/pip_package/bazelwheel:__init__.py", allow_single_file = True),
    "_sources": attr.label(default = "//tools/pip_package/bazelwheel:action_sources"),
    "_tools": attr.label(default = "@bazelwheel_tools//:files"),
    "_tools_python": attr.label(default = "@bazelwheel_tools//:bin/python", allow_single_file = True),
}

# Elsewhere, as on a remote machine, Bazel runs the same command once for each action.
_WORKER = {
    "requires-worker-protocol": "json",
    "supports-workers": "1",
    "worker-key-mnemonic": "Wheel",
}

def scratch_file(ctx, name):
    return ctx.actions.declare_file("{}.parts/{}".format(ctx.label.name, name))

def write_json(ctx, name, value):
    file = scratch_file(ctx, name)
    ctx.actions.write(file, json.encode(value))
    return file

def run(ctx, action, arguments, inputs, outputs, progress):
    """Calls `run(**arguments)` of one module.

    Args:
      ctx: Of a rule with TOOL_ATTRS.
      action: The module's name.
      arguments: A dict. It goes in a file, which has no limit on length or characters.
      inputs: A list of files. Further tools go here too, so that one worker serves all actions.
      outputs: A list of files.
      progress: What Bazel shows meanwhile.
    """
    request = ctx.actions.args()
    request.add(json.encode([action, arguments]))
    request.set_param_file_format("multiline")
    request.use_param_file("@%s", use_always = True)
    python = ctx.file._tools_python
    prefix = python.dirname.rpartition("/")[0]
    ctx.actions.run(
        executable = python,
        arguments = ["-S", "-B", "-P", "-Xutf8", "-m", "bazelwheel.frontend.run_action", request],
        env = {
            "PATH": python.dirname,
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": "{}/packages:{}".format(prefix, ctx.file._package.dirname.rpartition("/")[0]),
        },
        inputs = inputs,
        outputs = outputs,
        tools = [ctx.attr._tools.files, ctx.attr._sources.files],
        execution_requirements = _WORKER,
        mnemonic = "Wheel" + action.title().replace("_", ""),
        progress_message = progress + " for %{label}",
        toolchain = None,
    )
