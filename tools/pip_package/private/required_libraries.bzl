"""Marks the shared libraries of a wheel that users get from pip, so that they do not ship."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")

RequiredInfo = provider(
    "The shared libraries that some required wheels install.",
    fields = {"libraries": "A struct(file, path, pin) for each, with its path in site-packages and its wheel as NAME==VERSION."},
)

def _installed_path(path):
    top, _, rest = path.partition("/")
    return rest.partition("/")[2] if top.endswith(".data") else path

def _required_libraries_impl(ctx):
    libraries = [
        struct(file = target[DefaultInfo].files.to_list()[0], path = _installed_path(target.label.name), pin = pin)
        for target, pin in ctx.attr.pins.items()
    ]

    # The CcInfo lets a cc_library list this in `deps`, where the aspects find it.
    return [CcInfo(), RequiredInfo(libraries = libraries)]

required_libraries = rule(
    implementation = _required_libraries_impl,
    attrs = {"pins": attr.label_keyed_string_dict(allow_files = True)},
)
