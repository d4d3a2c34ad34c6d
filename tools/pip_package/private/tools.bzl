"""Runs the modules of bazelwheel.actions on the locked interpreter."""

visibility("private")

TOOL_ATTRS = {
    "_package": attr.label(default = "//tools/pip_package/bazelwheel:__init__.py", allow_single_file = True),
    "_sources": attr.label(default = "//tools/pip_package/bazelwheel:action_sources"),
    "_tools": attr.label(default = "@bazelwheel_tools//:files"),
    "_tools_python": attr.label(default = "@bazelwheel_tools//:bin/python", allow_single_file = True),
}

def scratch_file(ctx, name):
    return ctx.actions.declare_file("{}.parts/{}".format(ctx.label.name, name))

def write_json(ctx, name, value):
    file = scratch_file(ctx, name)
    ctx.actions.write(file, json.encode(value))
    return file

def run(ctx, action, name, arguments, inputs, outputs, progress, tools = []):
    """Calls `run(**arguments)` of one module.

    Args:
      ctx: Of a rule with TOOL_ATTRS.
      action: The module's name.
      name: Unique among the rule's actions.
      arguments: A dict. It goes in a file, which has no limit on length or characters.
      inputs: A list of files.
      outputs: A list of files.
      progress: What Bazel shows meanwhile.
      tools: A list of depsets of further tools.
    """
    request = write_json(ctx, name + ".request.json", arguments)
    python = ctx.file._tools_python
    prefix = python.dirname.rpartition("/")[0]
    ctx.actions.run(
        executable = python,
        arguments = ["-S", "-B", "-P", "-Xutf8", "-m", "bazelwheel.actions", action, request.path],
        env = {
            "PATH": python.dirname,
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": "{}/packages:{}".format(prefix, ctx.file._package.dirname.rpartition("/")[0]),
        },
        inputs = inputs + [request],
        outputs = outputs,
        tools = [ctx.attr._tools.files, ctx.attr._sources.files] + tools,
        mnemonic = "Wheel" + action.title().replace("_", ""),
        progress_message = progress + " for %{label}",
        toolchain = None,
    )
