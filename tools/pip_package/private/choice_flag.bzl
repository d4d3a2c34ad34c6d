"""Declares command-line flags whose value is a string.

Each flag puts its value in a FeatureFlagInfo, so that `config_setting` can match it.
"""

def flag_value(target):
    """Returns the value that a flag target has in the current configuration."""
    return target[config_common.FeatureFlagInfo].value

def check_choice(ctx, value, choices):
    """Fails the analysis of the flag `ctx.label` unless `value` is one of `choices`."""
    if value not in choices:
        fail("--{}: there is no {} {}. Choose one of {}.".format(ctx.label, ctx.label.name, value, ", ".join(choices)))

def _text_flag_impl(ctx):
    if ctx.attr.choices:
        check_choice(ctx, ctx.build_setting_value, ctx.attr.choices)
    return [config_common.FeatureFlagInfo(value = ctx.build_setting_value)]

text_flag = rule(
    implementation = _text_flag_impl,
    doc = "A command-line flag whose value is a string.",
    attrs = {"choices": attr.string_list(doc = "The allowed values. If it is empty, any value is allowed.")},
    build_setting = config.string(flag = True),
)

def choice_flag(name, choices, default):
    """Declares a flag that accepts only `choices`, and a config_setting NAME_CHOICE for each of them."""
    text_flag(name = name, choices = choices, build_setting_default = default)
    for choice in choices:
        native.config_setting(name = "{}_{}".format(name, choice), flag_values = {name: choice})
