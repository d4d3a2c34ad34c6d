"""Command-line flags. A flag's value is in its FeatureFlagInfo, which config_setting reads."""

def flag_value(target):
    return target[config_common.FeatureFlagInfo].value

def check_choice(ctx, value, choices):
    if value not in choices:
        fail("--{}: there is no {} {}. Choose one of {}.".format(ctx.label, ctx.label.name, value, ", ".join(choices)))

def _text_flag_impl(ctx):
    if ctx.attr.choices:
        check_choice(ctx, ctx.build_setting_value, ctx.attr.choices)
    return [config_common.FeatureFlagInfo(value = ctx.build_setting_value)]

text_flag = rule(
    implementation = _text_flag_impl,
    attrs = {"choices": attr.string_list()},
    build_setting = config.string(flag = True),
)

def choice_flag(name, choices, default):
    """Declares the flag, and a config_setting NAME_CHOICE for each choice."""
    text_flag(name = name, choices = choices, build_setting_default = default)
    for choice in choices:
        native.config_setting(name = "{}_{}".format(name, choice), flag_values = {name: choice})
