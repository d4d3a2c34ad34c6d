"""A command-line flag with fixed choices."""

visibility("//tools/pip_package/...")

ChoiceInfo = provider("The chosen value of a flag.", fields = ["value"])

def _flag_impl(ctx):
    value = ctx.build_setting_value
    if value not in ctx.attr.choices:
        fail("--{}: there is no {} {}. Choose one of {}.".format(
            ctx.label,
            ctx.label.name,
            value,
            ", ".join(ctx.attr.choices),
        ))
    return [ChoiceInfo(value = value)]

_flag = rule(
    implementation = _flag_impl,
    attrs = {"choices": attr.string_list()},
    build_setting = config.string(flag = True),
)

def choice_flag(name, choices, default):
    """Declares the flag, and a config_setting NAME_CHOICE for each choice."""
    _flag(name = name, choices = choices, build_setting_default = default)
    for choice in choices:
        native.config_setting(name = "{}_{}".format(name, choice), flag_values = {name: choice})
