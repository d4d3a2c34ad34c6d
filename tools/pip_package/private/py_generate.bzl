"""Runs a pinned PyPI tool, or the project's own script, as a build step."""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_INFOS")
load(":action_toolchains.bzl", "SCRIPT_TOOLCHAIN")
load(":python_path.bzl", "import_folders", "py_infos")

PypiToolsInfo = provider(
    "Packages from PyPI, installed for the Python that build steps run on.",
    fields = {"folder": "The folder to import them from, relative to the execution root."},
)

def _installed_packages_impl(ctx):
    return [DefaultInfo(files = depset(ctx.files.srcs)), PypiToolsInfo(folder = ctx.label.workspace_root + "/site-packages")]

installed_packages = rule(implementation = _installed_packages_impl, attrs = {"srcs": attr.label_list(allow_files = True)})

def run_python(ctx, arguments, deps, inputs, outputs, mnemonic, env = {}, stdout = None, script_folder = None):
    """Declares an action that runs the locked Python, and sees none of the machine's own packages.

    Args:
      ctx: The context of a rule that has SCRIPT_TOOLCHAIN.
      arguments: The interpreter's arguments.
      deps: What may be imported: pypi_tools targets and Python libraries.
      inputs: A depset of the other files that it reads.
      outputs: A list of the files that it writes.
      mnemonic: The name under which Bazel reports the action.
      env: Further environment variables.
      stdout: The file to write standard output to, if any.
      script_folder: A folder to import from first, as Python would from a script's.
    """
    python = ctx.toolchains[SCRIPT_TOOLCHAIN].interpreter
    tools = [dep for dep in deps if PypiToolsInfo in dep]
    libraries = [dep for dep in deps if PypiToolsInfo not in dep]
    sources = [info.transitive_sources for dep in libraries for info in py_infos(dep)]
    code = depset(transitive = sources + [dep[DefaultInfo].default_runfiles.files for dep in libraries])
    folders = [script_folder] if script_folder else []
    folders += [dep[PypiToolsInfo].folder for dep in tools] + import_folders(ctx, libraries, code.to_list())

    # Without -P, Python would follow a script's link out of the sandbox and import what lies there.
    command = [python.program.path, "-B", "-P", "-s", "-Xutf8"] + arguments
    ctx.actions.run_shell(
        command = 'exec "${@:2}" > "$1"' if stdout else 'exec "$@"',
        arguments = ([stdout.path] if stdout else []) + command,
        env = {"PYTHONHASHSEED": "0", "PYTHONPATH": ":".join(folders)} | env,
        inputs = depset(transitive = [code, inputs, python.files] + [dep[DefaultInfo].files for dep in tools]),
        outputs = outputs + ([stdout] if stdout else []),
        mnemonic = mnemonic,
        progress_message = "Generating %{output}",
        toolchain = SCRIPT_TOOLCHAIN,
    )

def _expanded(ctx, text):
    with_paths = ctx.expand_location(text, ctx.attr.srcs)
    folder = "/".join([part for part in [ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package] if part])
    return ctx.expand_make_variables("args", with_paths, {"RULEDIR": folder})

def _words(ctx, argument):
    """Expands one argument. A lone $(locations ...) gives a word for each file, and all else one word."""
    is_list = argument.startswith(("$(execpaths ", "$(locations ")) and argument.find(")") == len(argument) - 1
    if not is_list:
        return [_expanded(ctx, argument)]
    label = ctx.label.relative(argument[:-1].partition(" ")[2])
    paths = [file.path for target in ctx.attr.srcs if target.label == label for file in target[DefaultInfo].files.to_list()]
    return paths or _expanded(ctx, argument).split(" ")

def _py_generate_impl(ctx):
    if bool(ctx.attr.module) == bool(ctx.attr.script):
        fail("{}: give either `module` or `script`, to say what to run.".format(ctx.label))
    if not (ctx.outputs.outs or ctx.outputs.stdout):
        fail("{}: give `outs` or `stdout`, to say what it writes.".format(ctx.label))
    program = ["-m", ctx.attr.module] if ctx.attr.module else [ctx.file.script.path]
    run_python(
        ctx,
        arguments = program + [word for argument in ctx.attr.args for word in _words(ctx, argument)],
        deps = ctx.attr.deps,
        env = {name: _expanded(ctx, value) for name, value in ctx.attr.env.items()},
        inputs = depset(ctx.files.script + ctx.files.srcs),
        outputs = ctx.outputs.outs,
        mnemonic = "PyGenerate",
        script_folder = ctx.file.script and ctx.file.script.dirname,
        stdout = ctx.outputs.stdout,
    )

py_generate = rule(
    implementation = _py_generate_impl,
    doc = "Makes files by running a Python script or module on a locked Python 3.13.",
    attrs = {
        "args": attr.string_list(doc = "The script's arguments. `$(location LABEL)`, `$(locations LABEL)` and `$(RULEDIR)` are expanded, and `$$` is a dollar sign."),
        "deps": attr.label_list(
            providers = [[PypiToolsInfo]] + [[info] for info in PY_INFOS],
            doc = "What the script imports: `pypi_tools` targets, and `py_library` targets that have no extension modules.",
        ),
        "env": attr.string_dict(doc = "Environment variables, expanded like `args`."),
        "module": attr.string(doc = "A module to run as `python -m` does."),
        "outs": attr.output_list(doc = "The files that it writes."),
        "script": attr.label(allow_single_file = [".py"], doc = "A script to run, in place of `module`."),
        "srcs": attr.label_list(allow_files = True, doc = "The files that it reads."),
        "stdout": attr.output(doc = "A file that receives what it prints."),
    },
    toolchains = [SCRIPT_TOOLCHAIN],
)
