"""The aspect that goes back to the links of a wheel's binaries, for two more results of each.

One is the same binary with a shared C++ run-time library. bazelwheel's toolchains link that library
statically, so that a binary works by itself. But two copies in one process disagree about error
categories, locales and the exceptions in flight, and a link cannot know what else its wheel will
hold. So build_pip_package asks for a second link when it has several C++ binaries. Nothing is
compiled again.

The other is the debug info of a binary for macOS, which the linker leaves in the object files.

A link shows by its inputs which of the two its toolchain offers. Those of a workspace's own toolchain
are left alone.
"""

load(":edges.bzl", "EDGES", "LINK_EDGES", "files_in", "shipped_targets", "targets_in")
load(":paths.bzl", "apparent_name", "is_shared_library", "is_solib_link")
load(":placement.bzl", "DATA", "SCRIPTS")

visibility("private")

_RelinkingInfo = provider(
    "The further results of the links in a target and its dependencies.",
    fields = {
        "copies": "A depset with a pair of a file and its origin, for each copy of a binary or link to one. Origins come first.",
        "has_cxx": "Whether the code that this target adds to a link may be C++.",
        "links": "A depset of struct(file, with_shared_runtime, debug_info). Each of the last two is a file or None.",
    },
)

# What an object file, a static library or a generated folder holds is unknown, so those count as well.
_CXX_EXTENSIONS = ["C", "a", "c++", "cc", "cpp", "cu", "cxx", "lib", "lo", "mm", "o"]
_COPYING_MNEMONICS = ["CopyFile", "ExecutableSymlink", "SolibSymlink", "Symlink"]

def _infos(ctx, *attrs):
    return [target[_RelinkingInfo] for target in targets_in(ctx, *attrs) if _RelinkingInfo in target]

def _has_cxx(ctx):
    sources = files_in(ctx, "pic_static_library", "srcs", "static_library") if ctx.rule.kind.startswith(("cc_", "cuda_")) else []
    return any([info.has_cxx for info in _infos(ctx, *LINK_EDGES)] + [file.is_directory or file.extension in _CXX_EXTENSIONS for file in sources])

def _link_again(ctx, link, binary, runtime_folder):
    output = ctx.actions.declare_file("{}.shared_runtime/{}".format(ctx.label.name, binary.basename))

    # The linker searches this folder before the compiler's own, and takes the last -o.
    more = ctx.actions.args().add("-L" + runtime_folder).add("-o", output)

    # Packaging writes the path to the library over this one, which spares it a copy of the binary.
    more.add("-Wl,-rpath,$ORIGIN/_solib_" + "_" * 120)
    common = {
        "env": link.env | {"PWD": "/proc/self/cwd"},
        "inputs": link.inputs,
        "mnemonic": "WheelRelink",
        "outputs": [output],
        "progress_message": "Linking %{label} to the shared C++ library",
    }

    # Only `args` names the files in a generated folder. But it starts with the program, so it takes
    # a shell, which a remote worker may lack.
    if [file for file in link.inputs.to_list() if file.is_directory]:
        ctx.actions.run_shell(command = 'exec "$@"', arguments = link.args + [more], **common)
    else:
        words = link.argv
        same = ctx.actions.args().add_all(words[1:]).use_param_file("@%s", use_always = True)
        ctx.actions.run(executable = words[0], arguments = [same, more], **common)
    return output

def _gather_debug_info(ctx, link, binary, dsymutil):
    output = ctx.actions.declare_file("{}.debug_info/{}".format(ctx.label.name, binary.basename))
    ctx.actions.run(
        executable = dsymutil,
        arguments = ["--flat", "--quiet", "--reproducer=Off", "-o", output.path, binary.path],
        inputs = depset([binary], transitive = [link.inputs]),
        outputs = [output],
        mnemonic = "WheelDebugInfo",
        progress_message = "Gathering the debug info of %{label}",
    )
    return output

def _from_our_toolchain(link):
    return [file for file in link.inputs.to_list() if file.is_source and apparent_name(file.owner.workspace_name).startswith("bazelwheel_")]

def _links(target, ctx, has_cxx):
    outputs = target[DefaultInfo].files.to_list()
    found = [(link, file) for link in target.actions if link.mnemonic == "CppLink" for file in link.outputs.to_list() if file in outputs]
    if not found:
        return []
    link, binary = found[0]
    tools = _from_our_toolchain(link)
    runtime = [file.dirname for file in tools if file.dirname.endswith("/shared_runtime")]
    dsymutil = [file for file in tools if file.basename.startswith("dsymutil")]

    # A program that loads none of the build's libraries is alone in its process.
    shares_process = is_shared_library(binary) or any([is_solib_link(file) for file in target[DefaultInfo].default_runfiles.files.to_list()])
    return [struct(
        debug_info = _gather_debug_info(ctx, link, binary, dsymutil[0]) if dsymutil else None,
        file = binary,
        with_shared_runtime = _link_again(ctx, link, binary, runtime[0]) if runtime and has_cxx and shares_process else None,
    )]

def _only_copies(ctx, action):
    if action.mnemonic != "Genrule":
        return action.mnemonic in _COPYING_MNEMONICS
    command = getattr(ctx.rule.attr, "cmd", "").strip()
    return command.startswith("cp ") and len(ctx.rule.files.srcs) == 1 and not [mark for mark in ["\n", "&", ";", "|"] if mark in command]

def _copies(target, ctx):
    """Returns a pair for each input of each action that copies. Its other inputs are tools, which nothing links."""
    copying = [action for action in target.actions if _only_copies(ctx, action)]
    return [(output, origin) for action in copying for output in action.outputs.to_list() for origin in action.inputs.to_list() if not origin.is_source]

def _relinking_impl(target, ctx):
    children, has_cxx = _infos(ctx, *EDGES), _has_cxx(ctx)
    links = depset(
        _links(target, ctx, has_cxx) if ctx.rule.kind in ["cc_binary", "cc_shared_library"] else [],
        transitive = [child.links for child in children],
    )
    copies = depset(_copies(target, ctx) if links else [], order = "postorder", transitive = [child.copies for child in children])
    return _RelinkingInfo(copies = copies, has_cxx = has_cxx, links = links)

relinking = aspect(
    implementation = _relinking_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES,
)

def _beyond_reach(placed, links):
    """Returns the binaries that are installed where no search path leads from to site-packages.

    A program among the scripts can move to site-packages, unless a library that it may need cannot.
    """
    outside = [entry for entry in placed if entry.file in links and (entry.path or "").startswith(DATA + "/")]
    has_library = any([is_shared_library(entry.file) for entry in outside])
    return {links[entry.file].file: None for entry in outside if has_library or not entry.path.startswith(SCRIPTS)}

def _shares_runtime(ctx, own_links, bases):
    if ctx.attr.cxx_runtime != "auto":
        return ctx.attr.cxx_runtime == "shared"

    # A sanitizer takes over some functions of a shared C++ library, and passes them to the system's.
    if [flag for flag in ctx.fragments.cpp.linkopts if flag.startswith("-fsanitize=")]:
        return False
    return len(own_links) > 1 or any([base.is_shared for base in bases])

def further_results(ctx, placed, bases):
    """Chooses the files that a build_pip_package rule takes in place of its binaries, and beside them.

    Args:
      ctx: The context of the rule.
      placed: The files that ship whatever linking decides, as `place` returns them.
      bases: The result of this function for each wheel that this one is a plugin of.

    Returns:
      A struct. `replacements` maps a binary to the one with the shared C++ library, and `debug_info`
      to the file with its debug info. `is_shared` tells whether the wheel uses that library, and
      `links` has all its binaries as keys.
    """
    infos = [target[_RelinkingInfo] for target in shipped_targets(ctx) if _RelinkingInfo in target]
    originals = depset(transitive = [info.links for info in infos]).to_list()
    links = {link.file: link for link in originals}
    for copy, origin in depset(order = "postorder", transitive = [info.copies for info in infos]).to_list():
        if origin in links:
            links[copy] = links[origin]

    # A plugin has to take its base's libraries as the base ships them.
    from_base = {file: file in base.replacements for base in bases for file in base.links}
    fixed = _beyond_reach(placed, links)
    own = [link for link in originals if link.with_shared_runtime and link.file not in from_base and link.file not in fixed]
    is_shared = _shares_runtime(ctx, own, bases)
    is_replaced = from_base | {link.file: is_shared for link in own}
    return struct(
        debug_info = {file: link.debug_info for file, link in links.items() if link.debug_info},
        is_shared = is_shared,
        links = links,
        replacements = {file: link.with_shared_runtime for file, link in links.items() if is_replaced.get(link.file)},
    )
